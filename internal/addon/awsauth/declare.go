package awsauth

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/setting"
)

var (
	iamARN    = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:(root|(role|user)/([!-~]+/)?[\w+=,.@-]+)$`)
	accountID = regexp.MustCompile(`^\d{12}$`)
)

// Declare implements addon.Draft.
func (d *draft) Declare(spec v1alpha1.Spec) ([]setting.Declared, error) {
	want := spec.AWSAuth
	if want == nil {
		return nil, nil
	}
	var declared []setting.Declared
	var errs []error
	add := func(s section, i int, id string, value []byte, fault string) {
		if fault == "" && slices.ContainsFunc(declared, func(other setting.Declared) bool { return strings.EqualFold(other.Name, s.name(id)) }) {
			fault = id + " is declared twice, and only one entry would count; keep one"
		}
		if fault != "" {
			errs = append(errs, &setting.Invalid{Path: fmt.Sprintf("%s.%s.%d", field, s.field, i), Message: fault})
		}
		declared = append(declared, setting.Declared{Name: s.name(id), Value: value})
	}
	for i, role := range want.Roles {
		add(roles, i, canonical(role.ARN), object.JSON(mapping{role.Username, role.Groups}), faultOf(roles, role))
	}
	for i, user := range want.Users {
		add(users, i, user.ARN, object.JSON(mapping{user.Username, user.Groups}), faultOf(users, user))
	}
	for i, account := range want.Accounts {
		fault := ""
		if !accountID.MatchString(account) {
			fault = fmt.Sprintf("%q is no AWS account; give its 12 digits, in quotes", account)
		}
		add(accounts, i, account, object.JSON(allowed), fault)
	}
	return declared, errors.Join(errs...)
}

func faultOf(s section, identity v1alpha1.Identity) string {
	match := iamARN.FindStringSubmatch(identity.ARN)
	switch {
	case match == nil && strings.Contains(identity.ARN, ":assumed-role/"):
		return fmt.Sprintf("%s is a session, which no entry matches; list %s under roles", identity.ARN, canonical(identity.ARN))
	case match == nil:
		return fmt.Sprintf("%q is no IAM ARN; write one such as arn:aws:iam::111122223333:%s/ops", identity.ARN, strings.TrimSuffix(s.field, "s"))
	case s == roles && match[2] != "role":
		return identity.ARN + " is no role; list it under users"
	case s == users && match[2] == "role":
		return identity.ARN + " is a role; list it under roles"
	case identity.Username == "" && len(identity.Groups) == 0:
		return identity.ARN + " maps to nobody; give a username, groups or both"
	}
	for _, group := range identity.Groups {
		if group == "" || group != strings.TrimSpace(group) || strings.Contains(group, runTogether) || strings.ContainsFunc(group, unicode.IsControl) {
			return fmt.Sprintf("%q is no group; check the list's indentation", group)
		}
	}
	return ""
}
