package setting

import (
	"fmt"
	"slices"
)

// Outcome is what a pass over a store did.
type Outcome struct {
	Changes []Change
	// Holds are all that stand afterwards.
	Holds []Hold
	// Left lists released settings that stay as they are, since someone else changed them.
	Left []string
}

// Reconcile writes the declared settings into store and gives back the held ones
// that are no longer declared. scratch is a second draft of the same objects.
func Reconcile(store, scratch Store, declared []Declared, held []Hold) (Outcome, error) {
	var out Outcome
	// With every hold released, scratch reads as if kubetend had never been here.
	// The sources that new holds take from it restore the same bytes in whatever order settings leave.
	if slices.ContainsFunc(declared, func(d Declared) bool { _, isHeld := Find(held, d.Name); return !isHeld }) {
		if err := new(Outcome).release(scratch, held); err != nil {
			return out, err
		}
	}
	dropped := slices.DeleteFunc(slices.Clone(held), func(hold Hold) bool {
		return slices.ContainsFunc(declared, func(d Declared) bool { return d.Name == hold.Name })
	})
	if err := out.release(store, dropped); err != nil {
		return out, err
	}
	for _, want := range declared {
		earlier, isHeld := Find(held, want.Name)
		if isHeld {
			if err := out.retrace(store, want, earlier.Original); err != nil {
				return out, err
			}
		}
		before, err := out.move(store, want.Name, State{Value: want.Value})
		if err != nil {
			return out, err
		}
		if want.Sticky {
			continue
		}
		hold := Hold{Name: want.Name, Original: before, Applied: want.Value}
		if isHeld {
			hold.Original = earlier.Original
		} else if pristine, err := scratch.Read(want.Name); err == nil && store.Same(want.Name, pristine.Value, before.Value) {
			hold.Original = pristine
		}
		out.Holds = append(out.Holds, hold)
	}
	return out, nil
}

// Revert takes back changes, given oldest first, and refuses where someone else
// has since changed the same setting.
func Revert(store Store, changes []Change, held []Hold) ([]Change, error) {
	var out Outcome
	for _, change := range slices.Backward(changes) {
		now, err := store.Read(change.Name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", change.Name, err)
		}
		// A repair or autoscaling moves the held value without a change of its own.
		hold, isHeld := Find(held, change.Name)
		ours := store.Same(change.Name, now.Value, change.After) || isHeld && store.Same(change.Name, now.Value, hold.Applied)
		if !ours && !store.Same(change.Name, now.Value, change.Before.Value) {
			return nil, fmt.Errorf("%s is now %s, not the %s that kubetend wrote: someone has changed it since, and a rollback would erase that; apply the value you want instead",
				change.Name, Masked(change.Name, now.Value), Masked(change.Name, change.After))
		}
		if _, err := out.move(store, change.Name, change.Before); err != nil {
			return nil, err
		}
	}
	return out.Changes, nil
}

// Find returns the hold on a setting.
func Find(held []Hold, name string) (Hold, bool) {
	i := slices.IndexFunc(held, func(hold Hold) bool { return hold.Name == name })
	if i < 0 {
		return Hold{}, false
	}
	return held[i], true
}

func (o *Outcome) release(store Store, holds []Hold) error {
	for _, hold := range slices.Backward(holds) {
		now, err := store.Read(hold.Name)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", hold.Name, err)
		case store.Same(hold.Name, now.Value, hold.Applied):
			if _, err := o.move(store, hold.Name, hold.Original); err != nil {
				return err
			}
		case !store.Same(hold.Name, now.Value, hold.Original.Value):
			o.Left = append(o.Left, hold.Name)
		}
	}
	return nil
}

// retrace goes by way of the original where a direct write would lose its spelling
// or its place for good: a release that finds the original value writes nothing.
func (o *Outcome) retrace(store Store, want Declared, original State) error {
	now, err := store.Read(want.Name)
	if err != nil {
		return fmt.Errorf("%s: %w", want.Name, err)
	}
	returns := now.Value == nil && want.Value != nil
	if returns || store.Same(want.Name, want.Value, original.Value) {
		_, err = o.move(store, want.Name, original)
	}
	return err
}

// move brings a setting to target and returns what it was. Moves of one setting add up to one change.
func (o *Outcome) move(store Store, name string, target State) (State, error) {
	before, err := store.Read(name)
	if err != nil {
		return before, fmt.Errorf("%s: %w", name, err)
	}
	if store.Same(name, before.Value, target.Value) {
		return before, nil
	}
	if err := store.Write(name, target); err != nil {
		return before, fmt.Errorf("%s: %w", name, err)
	}
	change := Change{Name: name, Before: before, After: target.Value}
	if i := slices.IndexFunc(o.Changes, func(c Change) bool { return c.Name == name }); i >= 0 {
		change.Before = o.Changes[i].Before
		o.Changes = slices.Delete(o.Changes, i, i+1)
	}
	if !store.Same(name, change.Before.Value, change.After) {
		o.Changes = append(o.Changes, change)
	}
	return before, nil
}
