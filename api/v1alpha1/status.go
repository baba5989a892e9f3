package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The types of condition. All but Ready are there only while they are true.
const (
	// Ready means that the spec is in force, and that the processes run it.
	Ready = "Ready"
	// Reconciling means that the controller is at work, or will try again by itself.
	Reconciling = "Reconciling"
	// Stalled means that someone must act.
	Stalled = "Stalled"
	// Native lists the settings that only their owner can make, and how.
	Native = "Native"
	// Contested names the manager that keeps reverting a setting.
	Contested = "Contested"
	// Unproven lists what the processes could not be made to show.
	Unproven = "Unproven"
)

// Status is what the controller has seen and done.
type Status struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Revision is the last that the controller applied, as in kubetend history.
	Revision int `json:"revision,omitempty"`
	// Runs counts the controller's changes, repairs and failed ones included.
	Runs int `json:"runs,omitempty"`
	// Addons are the keys below spec that the controller has applied at some time.
	Addons []string `json:"addons,omitempty"`
	// Kept are those of the last spec that it applied. It keeps them in force while a later spec cannot be applied.
	Kept []string `json:"kept,omitempty"`
	// Plan is what remains to be done.
	Plan *Plan `json:"plan,omitempty"`
	// Failures are not tried again until the spec changes or someone asks.
	Failures []Failure `json:"failures,omitempty"`
	// Reverts are the settings that were lately repaired.
	Reverts []Revert `json:"reverts,omitempty"`
	// Retried is the last value of the retry annotation that was acted on.
	Retried string `json:"retried,omitempty"`
}

// Plan sums up a change that has not been made.
type Plan struct {
	// ID is the value for the approve annotation.
	ID string `json:"id"`
	// Changes has a line per setting.
	Changes []string `json:"changes,omitempty"`
	// Needs has a line per risk: the CLI's flag for it, and the reason.
	Needs []string `json:"needs,omitempty"`
}

// Failure is a change that failed.
type Failure struct {
	Message string `json:"message"`
	// Addons are those that could not be repaired. Without any, it was the spec that could not be applied.
	Addons []string `json:"addons,omitempty"`
	// Unproven is set where only a proof was missing. An approval then lets the change go on without it.
	Unproven bool `json:"unproven,omitempty"`
}

// Revert counts the repairs of one setting.
type Revert struct {
	// Path is below spec.
	Path string `json:"path"`
	// By is the field manager that last changed it, where the API shows one.
	By         string      `json:"by,omitempty"`
	Repairs    int         `json:"repairs"`
	LastRepair metav1.Time `json:"lastRepair"`
}
