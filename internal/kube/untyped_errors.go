package kube

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// Kubernetes passes the causes below on as text alone, so this file is the one place that reads an error's message.

// ErrRefused means that a node could reach a pod's port, and nothing listens there.
var ErrRefused = errors.New("connection refused")

// DialError turns the account that a kubelet or the API server gives of a failed connection into an error.
func DialError(message string) error {
	if strings.Contains(strings.ToLower(message), "connection refused") {
		return ErrRefused
	}
	return errors.New(message)
}

// DeniedByAdmission reports whether a webhook or an admission policy refused a request, which an operator can lift.
// Those choose their own status, so it may be the same as that of a missing right or of an invalid value.
func DeniedByAdmission(err error) bool {
	return strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "denied request")
}

var declinedUpgrade = regexp.MustCompile(`invalid upgrade response: status code (\d{3})`)

// DeclinedUpgrade finds the status of a server that answered a request for a WebSocket with an ordinary success. The API
// server's proxy passes on only the failures, and reports such an answer as an error of its own.
func DeclinedUpgrade(message string) (status int, found bool) {
	if match := declinedUpgrade.FindStringSubmatch(message); match != nil {
		status, _ = strconv.Atoi(match[1]) // three digits
	}
	return status, status != 0
}
