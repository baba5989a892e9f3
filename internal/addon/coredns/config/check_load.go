package config

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/text/corefile"
	"github.com/kubetend/kubetend/internal/text/suggest"
)

// loadCheck finds the options, targets and files of one block that CoreDNS cannot load.
type loadCheck struct {
	*server
	release release
	lacks   func(file string) bool
	issues  []CorefileIssue
}

func (s *server) unloadable(r release, lacks func(string) bool) []CorefileIssue {
	c := &loadCheck{server: s, release: r, lacks: lacks}
	for _, d := range s.body {
		c.checkOptions(d)
		switch d.Name() {
		case "forward":
			c.checkTargets(d)
		case "hosts":
			c.checkHosts(d)
		case "tls":
			c.checkFiles(d, d.Args())
		case "template":
			c.checkPatterns(d)
		case "rewrite":
			if fault := routing.RewriteFault(d.forRouting()); fault != "" && !slices.ContainsFunc(d.Args(), corefile.HasVariable) {
				c.add("bad-argument", d, "rewrite (%s) "+fault, "correct it; an example is: rewrite name old.example new.example")
			}
		}
	}
	return c.issues
}

// add reports a fault, whose message has a %s for its place. It is fatal only for a release that the tables cover.
func (c *loadCheck) add(id string, d *directive, message, fix string) {
	c.issues = append(c.issues, CorefileIssue{
		ID: id, Subject: c.subject(d.Name()), Fatal: c.release.covered(), Message: fmt.Sprintf(message, d.where()), Fix: fix,
	})
}

func (c *loadCheck) checkOptions(d *directive) {
	if !slices.Contains(fullyListed, d.Name()) {
		return
	}
	for _, option := range d.body {
		if _, known := lifetimes[d.Name()+" "+option.Name()]; known || corefile.HasVariable(option.Name()) {
			continue
		}
		var options []string
		for _, name := range slices.Sorted(maps.Keys(lifetimes)) {
			if own, ok := strings.CutPrefix(name, d.Name()+" "); ok && lifetimes[name].removed == "" {
				options = append(options, own)
			}
		}
		fix := "remove it; the options are " + strings.Join(options, ", ")
		closest, misspelt := suggest.Closest(option.Name(), options)
		if misspelt {
			fix = "write " + closest + ", if that is what was meant"
		}
		// A word that looks like no plugin's option may be a secret that slipped onto a line of its own.
		name := "such option"
		if misspelt || isAnyOption(option.Name()) {
			name = "option " + option.Name()
		}
		c.add("unknown-option", option, d.Name()+" has no "+name+" (%s), so CoreDNS does not start", fix)
		c.issues[len(c.issues)-1].Subject = c.subject(d.Name()) + " " + option.Name()
	}
}

func isAnyOption(word string) bool {
	for name := range lifetimes {
		if strings.HasSuffix(" "+name, " "+word) {
			return true
		}
	}
	return false
}

func (c *loadCheck) checkTargets(d *directive) {
	if len(d.Args()) < 2 {
		if !slices.ContainsFunc(d.Args(), corefile.HasVariable) {
			c.add("bad-argument", d, "forward (%s) has no target", "give it a zone and then its servers, as in: forward . 192.0.2.1")
		}
		return
	}
	for _, target := range d.Args()[1:] {
		_, isAddress := ParseTarget(target)
		switch {
		case corefile.HasVariable(target):
		case path.IsAbs(target):
			c.checkFiles(d, []string{target})
		case isAddress && strings.Contains(target, "%") && d.has("tls_servername"):
			c.add("bad-argument", d, "forward (%s) names its TLS server both in a target and with tls_servername", "keep one")
		case isAddress && strings.Contains(target, "%") && c.release.before("1.13.2"):
			c.add("directive-version", d, "forward (%s) has a TLS server name in a target, which came with CoreDNS 1.13.2", "use the option tls_servername")
		case hostTarget.MatchString(target) && c.release.before("1.14.4"):
			c.add("directive-version", d, "forward (%s) has a host name as a target, which came with CoreDNS 1.14.4", "give the server's address")
		}
	}
	for _, option := range d.all("tls") {
		c.checkFiles(option, option.Args())
	}
}

// hostTarget needs a scheme, a port or three labels, since a word such as resolv.conf may be a file.
var hostTarget = regexp.MustCompile(`^(?:\w+://[a-zA-Z][\w.-]*(?::\d+)?|[a-zA-Z][\w.-]*:\d+|[a-zA-Z][\w-]*(?:\.[\w-]+){2,})$`)

func (c *loadCheck) checkFiles(d *directive, files []string) {
	for _, file := range files {
		if c.lacks != nil && path.IsAbs(file) && !corefile.HasVariable(file) && c.lacks(path.Clean(file)) {
			c.add("file-missing", d, d.Name()+" (%s) reads a file that the pod does not have, so CoreDNS does not start", "mount the file, or correct its path")
		}
	}
}

func (c *loadCheck) checkHosts(d *directive) {
	fallsThrough := false
	for _, line := range d.body {
		if _, err := parseIP(line.Name()); err == nil && fallsThrough {
			c.add("bad-argument", line, "a hosts entry (%s) follows fallthrough, so CoreDNS does not start", "make fallthrough the last line of hosts")
		}
		fallsThrough = fallsThrough || line.Name() == "fallthrough"
	}
}

func (c *loadCheck) checkPatterns(d *directive) {
	for _, match := range d.all("match") {
		for _, pattern := range match.Args() {
			if _, err := regexp.Compile(pattern); err != nil && !corefile.HasVariable(pattern) {
				c.add("bad-argument", match, "template has a regular expression (%s) that does not compile", "correct it")
			}
		}
	}
}
