package fakeeks

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// answer is every member that an answer can have.
type answer struct {
	Cluster       *cluster    `json:"cluster,omitempty"`
	Addon         *Addon      `json:"addon,omitempty"`
	Update        *update     `json:"update,omitempty"`
	Schema        string      `json:"configurationSchema,omitempty"`
	Addons        []addonInfo `json:"addons,omitempty"`
	AccessEntries []string    `json:"accessEntries,omitempty"`
	NextToken     string      `json:"nextToken,omitempty"`
	Message       string      `json:"message,omitempty"`
}

// throttleEvery is how many requests there are to one that is throttled, and left out of Calls.
const throttleEvery = 7

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /clusters/{cluster}", s.serve("DescribeCluster", s.describeCluster))
	mux.Handle("GET /clusters/{cluster}/addons/{addon}", s.serve("DescribeAddon", s.describeAddon))
	mux.Handle("POST /clusters/{cluster}/addons", s.serve("CreateAddon", s.createAddon))
	mux.Handle("POST /clusters/{cluster}/addons/{addon}/update", s.serve("UpdateAddon", s.updateAddon))
	mux.Handle("DELETE /clusters/{cluster}/addons/{addon}", s.serve("DeleteAddon", s.deleteAddon))
	mux.Handle("GET /clusters/{cluster}/updates/{id}", s.serve("DescribeUpdate", s.describeUpdate))
	mux.Handle("GET /addons/configuration-schemas", s.serve("DescribeAddonConfiguration", s.describeConfiguration))
	mux.Handle("GET /addons/supported-versions", s.serve("DescribeAddonVersions", s.describeVersions))
	mux.Handle("GET /clusters/{cluster}/access-entries", s.serve("ListAccessEntries", s.listAccessEntries))
	mux.HandleFunc("POST /{$}", s.assumeRole)
	return mux
}

// record notes a call, and returns the fault that is due for it, if any.
func (s *Server) record(operation string, r *http.Request) (fault Fault) {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(credential, "/")
	s.calls = append(s.calls, Call{Operation: operation, AccessKey: key, MFACode: r.PostForm.Get("TokenCode")})
	if due := s.faults[operation]; len(due) > 0 {
		fault, s.faults[operation] = due[0], due[1:]
	}
	return fault
}

func (s *Server) serve(operation string, handle func(*http.Request) (answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if hook, ok := s.hooks.LoadAndDelete(operation); ok {
			hook.(func())()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		var body answer
		fault := Throttled
		if s.requests++; s.requests%throttleEvery != 0 {
			fault = s.record(operation, r)
		}
		if name := r.PathValue("cluster"); name != "" && name != ClusterName {
			fault = notFound("cluster " + name)
		}
		if fault.Status == 0 || fault.Late {
			var err error
			if body, err = handle(r); err != nil && !errors.As(err, &fault) {
				fault = invalid(err.Error())
			}
		}
		w.Header().Set("Content-Type", "application/json")
		if fault.Status != 0 {
			body = answer{Message: fault.Message}
			w.Header().Set("X-Amzn-Errortype", fault.Code)
			w.WriteHeader(fault.Status)
		}
		_ = json.NewEncoder(w).Encode(body) // the client may have left
	}
}

// assumeRole is the one operation of STS that a kubeconfig's role needs.
func (s *Server) assumeRole(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = r.ParseForm() // a form that cannot be read has no code
	if fault := s.record("AssumeRole", r); fault.Status != 0 {
		w.WriteHeader(fault.Status)
		_, _ = fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", fault.Code, fault.Message)
		return
	}
	_, _ = fmt.Fprint(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>"+AssumedKey+"</AccessKeyId>"+
		"<SecretAccessKey>stand-in</SecretAccessKey><SessionToken>stand-in</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>"+
		"</Credentials></AssumeRoleResult></AssumeRoleResponse>")
}
