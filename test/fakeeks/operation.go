package fakeeks

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
)

type health struct {
	Issues []issue `json:"issues"`
}

type issue struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type update struct {
	ID     string        `json:"id"`
	Status string        `json:"status"`
	Errors []updateError `json:"errors"`
	addon  string
}

type updateError struct {
	Code    string `json:"errorCode"`
	Message string `json:"errorMessage"`
}

// request is the body of CreateAddon and UpdateAddon.
type request struct {
	Name          string             `json:"addonName"`
	Version       string             `json:"addonVersion"`
	Values        *string            `json:"configurationValues"`
	RoleARN       string             `json:"serviceAccountRoleArn"`
	PodIdentities *[]json.RawMessage `json:"podIdentityAssociations"`
	Tags          map[string]string  `json:"tags"`
	Resolve       string             `json:"resolveConflicts"`
	Token         string             `json:"clientRequestToken"`
}

// merge takes the harsher reading where the API's documentation is unclear: an omitted role is dropped.
func (s *Server) merge(addon Addon, in request) (Addon, error) {
	versions := s.software[addon.Name].Versions
	if len(versions) == 0 || in.Version != "" && !slices.Contains(versions, in.Version) {
		return addon, invalid("the add-on version is not supported")
	}
	addon.Version, addon.RoleARN = cmp.Or(in.Version, versions[0]), in.RoleARN
	if in.Values != nil {
		addon.Values = *in.Values
	}
	if in.PodIdentities != nil && len(*in.PodIdentities) == 0 {
		addon.PodIdentities = nil
	}
	_, err := parseValues(addon)
	return addon, err
}

func (s *Server) createAddon(r *http.Request) (answer, error) {
	var in request
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		return answer{}, err
	}
	if s.addons[in.Name] != nil {
		return answer{}, InUse
	}
	next, err := s.merge(Addon{Name: in.Name, Tags: in.Tags}, in)
	if err != nil {
		return answer{}, err
	}
	if in.Resolve == preserve {
		in.Resolve = "NONE"
	}
	s.begin(&operation{verb: "CREATE", next: next, resolve: in.Resolve})
	return answer{Addon: s.addons[in.Name]}, nil
}

func (s *Server) updateAddon(r *http.Request) (answer, error) {
	var in request
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		return answer{}, err
	}
	if repeated := s.updates[in.Token]; repeated != nil {
		return answer{Update: repeated}, nil
	}
	next, err := s.idle(r.PathValue("addon"))
	if err == nil {
		next, err = s.merge(next, in)
	}
	if err != nil {
		return answer{}, err
	}
	s.updates[in.Token] = &update{ID: in.Token, Status: "InProgress", addon: next.Name}
	s.begin(&operation{verb: "UPDATE", next: next, resolve: in.Resolve, update: s.updates[in.Token]})
	return answer{Update: s.updates[in.Token]}, nil
}

func (s *Server) deleteAddon(r *http.Request) (answer, error) {
	addon, err := s.idle(r.PathValue("addon"))
	if err != nil {
		return answer{}, err
	}
	op := &operation{verb: "DELETE", next: addon}
	if r.URL.Query().Get("preserve") == "true" {
		op.resolve = preserve
	}
	s.begin(op)
	return answer{Addon: s.addons[addon.Name]}, nil
}

func (s *Server) idle(name string) (Addon, error) {
	switch {
	case s.addons[name] == nil:
		return Addon{}, notFound("addon " + name)
	case s.pending[name] != nil:
		return Addon{}, InUse
	}
	return *s.addons[name], nil
}
