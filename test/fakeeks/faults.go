package fakeeks

import (
	"net/http"
	"slices"
)

// Fault is an error answer.
type Fault struct {
	Status        int
	Code, Message string
	// Late faults replace the answer to a request that was carried out.
	Late bool
}

func (f Fault) Error() string { return f.Message }

// Faults that AWS is known for.
var (
	Throttled   = Fault{Status: http.StatusTooManyRequests, Code: "TooManyRequestsException", Message: "Too Many Requests"}
	Denied      = Fault{Status: http.StatusForbidden, Code: "AccessDeniedException", Message: "the user is not authorized to perform this action"}
	Expired     = Fault{Status: http.StatusForbidden, Code: "ExpiredTokenException", Message: "the security token is expired"}
	InUse       = Fault{Status: http.StatusConflict, Code: "ResourceInUseException", Message: "the add-on is in use"}
	ServerError = Fault{Status: http.StatusInternalServerError, Code: "ServerException", Message: "internal error"}
	LostAnswer  = Fault{Status: http.StatusInternalServerError, Code: "ServerException", Message: "internal error", Late: true}
)

func notFound(what string) Fault {
	return Fault{Status: http.StatusNotFound, Code: "ResourceNotFoundException", Message: "no " + what + " found"}
}

func invalid(message string) Fault {
	return Fault{Status: http.StatusBadRequest, Code: "InvalidParameterException", Message: message}
}

// Fail answers the next requests for an operation with a fault.
func (s *Server) Fail(operation string, fault Fault, times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[operation] = append(s.faults[operation], slices.Repeat([]Fault{fault}, times)...)
}

// Churn makes EKS see too few healthy pods, as it does on a large cluster whose nodes keep coming and going.
func (s *Server) Churn(churning bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.churning = churning
}

// Stall keeps operations from advancing at all until it is turned off again.
func (s *Server) Stall(stalled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalled = stalled
}

// Doom makes the next creation, update or deletion fail, with its values stored and nothing applied.
func (s *Server) Doom(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.doomed = message
}

// Occupy begins someone else's update of a managed add-on, which leaves it with these values.
func (s *Server) Occupy(name, values string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := *s.addons[name]
	next.Values = values
	s.begin(&operation{verb: "UPDATE", next: next, resolve: preserve})
}

// Before runs do once, before the next request for an operation is answered.
func (s *Server) Before(operation string, do func()) { s.hooks.Store(operation, do) }
