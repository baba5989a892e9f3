// Package schema judges aws-auth entries, declared or stored, as aws-iam-authenticator's source reads them.
package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/setting"
)

// runTogether appears in a group's name when wrong indentation makes YAML join two list items into one string.
const runTogether = " - "

var (
	// callerARN matches what the authenticator can look up: an account's root, a role, a user or a federated user. It
	// compares without regard to case.
	callerARN = regexp.MustCompile(`(?i)^arn:aws(?:-cn|-us-gov|-iso|-iso-[bef]|-eusc)?:` +
		`(?:iam::\d{12}:(?:root|(role|user)/(?:[!-~]+/)?[\w+=,.@-]+)|sts::\d{12}:federated-user/[\w+=,.@-]+)$`)
	accountID   = regexp.MustCompile(`^\d{12}$`)
	placeholder = regexp.MustCompile(`\{\{?[^{}]*\}?\}`)
)

// Fault is something in an entry that the authenticator does not read as its author meant.
type Fault struct {
	// ID is that of the finding.
	ID           string
	Message, Fix string
}

func (f Fault) String() string { return f.Message + "; " + f.Fix }

// The IDs of faults.
const (
	MatchesNobody     = "aws-auth-matches-nobody"
	RolePath          = "aws-auth-role-path"
	GroupsRunTogether = "aws-auth-groups-run-together"
	Misread           = "aws-auth-misread"
)

// Faults judges a role's or a user's entry as it is stored.
func Faults(identity v1alpha1.Identity) (faults []Fault) {
	arn, match := identity.ARN, callerARN.FindStringSubmatch(Canonical(identity.ARN))
	switch {
	case match == nil:
		faults = append(faults, Fault{MatchesNobody, fmt.Sprintf("%q is no IAM ARN, so it matches nobody", arn), "write one such as arn:aws:iam::111122223333:role/ops, with no wildcard"})
	case Canonical(arn) != arn:
		faults = append(faults, Fault{RolePath, "the entry for " + arn + " matches nobody, since roles are looked up without path or session", "list it as " + Canonical(arn)})
	}
	if identity.Username == "" && len(identity.Groups) == 0 {
		faults = append(faults, Fault{Misread, arn + " maps to nobody", "give a username, groups or both"})
	}
	if identity.Username == "" && slices.Contains(identity.Groups, "system:nodes") {
		faults = append(faults, Fault{Misread, arn + " is in system:nodes with no username, so its nodes get no rights", "give it system:node:" + placeholders[0]})
	}
	for _, group := range identity.Groups {
		if strings.Contains(group, runTogether) || strings.HasPrefix(group, "system:") && strings.Contains(group, ",") {
			faults = append(faults, Fault{GroupsRunTogether, fmt.Sprintf("%s has the one group %q", arn, group), "make each group an item of the list, and indent them alike"})
		} else if group == "" || group != strings.TrimSpace(group) || strings.ContainsFunc(group, unicode.IsControl) {
			faults = append(faults, Fault{Misread, fmt.Sprintf("%q, of %s, is no group", group, arn), "check the list's quotes and indentation"})
		}
	}
	for _, name := range append([]string{identity.Username}, identity.Groups...) {
		for _, found := range placeholder.FindAllString(name, -1) {
			if !slices.Contains(placeholders, found) {
				faults = append(faults, Fault{Misread, "the authenticator leaves " + found + " as it is, in the entry for " + arn, "it fills in only " + strings.Join(placeholders, ", ")})
			} else if found == placeholders[0] && match != nil && !strings.EqualFold(match[1], "role") {
				faults = append(faults, Fault{Misread, "the authenticator refuses " + arn + ", since only an instance's role has a " + found, "remove that placeholder"})
			}
		}
	}
	return faults
}

var placeholders = []string{"{{EC2PrivateDNSName}}", "{{AccountID}}", "{{SessionName}}", "{{SessionNameRaw}}", "{{AccessKeyID}}"}

// CanMatch reports whether the authenticator can ever find a caller under a stored ARN.
func CanMatch(arn string) bool { return callerARN.MatchString(arn) && Canonical(arn) == arn }

// AccountFaults judges an entry of mapAccounts.
func AccountFaults(account string) []Fault {
	if accountID.MatchString(account) {
		return nil
	}
	return []Fault{{MatchesNobody, fmt.Sprintf("%q is no AWS account, so it matches nobody", account), "give its 12 digits, in quotes"}}
}

// Canonical spells an ARN as the authenticator does before it looks it up:
// a session counts as its role, and a role loses its path.
func Canonical(arn string) string {
	parts := strings.SplitN(arn, ":", 6)
	if len(parts) < 6 {
		return arn
	}
	resource := strings.Split(parts[5], "/")
	switch {
	case strings.EqualFold(resource[0], "role") && len(resource) > 1:
		parts[5] = resource[0] + "/" + resource[len(resource)-1]
	case resource[0] == "assumed-role" && len(resource) > 2:
		parts[2], parts[5] = "iam", "role/"+resource[len(resource)-2]
	}
	return strings.Join(parts, ":")
}

// Check returns a *setting.Invalid for each fault.
func Check(want *v1alpha1.AWSAuth) (errs []error) {
	if want == nil {
		return nil
	}
	seen := map[string]bool{}
	judge := func(kind string, i int, id, fault string) {
		key := kind + strings.ToLower(id)
		if fault == "" && seen[key] {
			fault = id + " is declared twice, and only one entry would count; keep one"
		}
		seen[key] = true
		if fault != "" {
			errs = append(errs, &setting.Invalid{Path: fmt.Sprintf("awsAuth.%ss.%d", kind, i), Message: fault})
		}
	}
	for i, role := range want.Roles {
		judge("role", i, Canonical(role.ARN), faultOf("role", role))
	}
	for i, user := range want.Users {
		judge("user", i, user.ARN, faultOf("user", user))
	}
	for i, account := range want.Accounts {
		judge("account", i, account, first(AccountFaults(account)))
	}
	return errs
}

// faultOf judges a declared entry. kubetend writes a role without its path, so that is no fault here.
func faultOf(kind string, identity v1alpha1.Identity) string {
	arn := identity.ARN
	identity.ARN = Canonical(arn)
	match := callerARN.FindStringSubmatch(identity.ARN)
	switch isRole := match != nil && strings.EqualFold(match[1], "role"); {
	case match == nil:
	case strings.Contains(arn, "*"):
		return arn + " has a wildcard, which the authenticator does not expand; list each ARN"
	case strings.Contains(arn, ":assumed-role/"):
		return fmt.Sprintf("%s is a session, which no entry matches; list %s under roles", arn, identity.ARN)
	case kind == "role" && !isRole:
		return arn + " is no role; list it under users"
	case kind == "user" && isRole:
		return arn + " is a role; list it under roles"
	}
	// A group of one's own may really have " - " in its name.
	identity.Groups = slices.Clone(identity.Groups)
	for i, group := range identity.Groups {
		if !strings.Contains(group, "system:") {
			identity.Groups[i] = strings.ReplaceAll(group, runTogether, "-")
		}
	}
	return first(Faults(identity))
}

func first(faults []Fault) string {
	if len(faults) == 0 {
		return ""
	}
	return faults[0].String()
}
