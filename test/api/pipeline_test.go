package api_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

func (c *cluster) write(path, content string) string {
	c.Helper()
	c.check(os.MkdirAll(filepath.Dir(path), 0o700))
	c.check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func savedPlanOfOne(f *testFleet) {
	file := filepath.Join(f.TempDir(), "addons.plan")
	apply := func(code int, context string) string {
		return f.run(code, "apply", "--yes", "--context", context, "--plan", file)
	}
	save := func() string {
		f.run(0, "plan", "--context=a", "--out", file, "--set", openMetrics)
		return string(must(os.ReadFile(file))(f.cluster))
	}
	f.a.edit(fileKey, "kind:", "# password: hunter2\nkind:")
	f.hides(save(), "ConfigMap kube-proxy")
	f.says(apply(2, "b"), "another cluster")

	f.a.edit(fileKey, "hunter2", "hunter3")
	refusal := apply(2, "a")
	f.hides(refusal, "out of date", "ConfigMap kube-proxy has changed")

	save()
	f.a.edit(fileKey, "strictARP: false", "strictARP: true")
	f.says(apply(2, "a"), "+ strictARP: true")

	whole := save()
	for damaged, why := range map[string]string{
		whole[:len(whole)/2]: "cut short",
		"":                   "cut short",
		`{"kind": "Pod"}`:    "not a saved plan",
		strings.Replace(whole, `"format": 1`, `"format": 2`, 1): "upgrade kubetend",
		strings.Replace(whole, "0.0.0.0:10249", "0.0.0.0:9", 1): "the declaration has changed",
	} {
		f.write(file, damaged)
		f.says(apply(2, "a"), why)
	}
	f.opened("")

	f.write(file, whole)
	f.says(f.run(2, "apply", "--yes", "--plan", file, "--set", openMetrics), "does not go with --plan")
	apply(0, "a")
	f.opened("a")
	f.says(apply(2, "a"), "revision 1 is in force")

	// What a new object is made from counts too.
	f.run(0, "plan", "--context=a", "--out", file, "--set", "coreDNS.state=Present")
	f.a.kubectlWith("", true, "-n", "kube-system", "create", "configmap", "kubeadm-config",
		"--from-literal=ClusterConfiguration=apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nimageRepository: other.example\n")
	f.says(apply(2, "a"), "the new Deployment coredns has changed", "other.example")
	f.a.kubectlWith("", true, "-n", "kube-system", "delete", "configmap", "kubeadm-config")

	// A plan that is refused leaves no file, and --out overwrites nothing else.
	f.run(2, "plan", "--context=a", "--out", file, "--set", "kubeProxy.config.mode=fast")
	f.says(apply(2, "a"), "no such file")
	f.says(f.run(2, "plan", "--context=a", "--out", f.write(file, "spec: {}"), "--set", openMetrics), "is not overwritten")
}

func savedPlanOfFleet(f *testFleet) {
	dir := f.TempDir()
	file, files := filepath.Join(dir, "fleet.plan"), []string{
		"--filename=" + f.write(filepath.Join(dir, "base.yaml"), coreAddonsText("default", `kubeProxy: {config: {metricsBindAddress: "0.0.0.0:10249"}}`)),
		"--filename=" + filepath.Join(dir, "{context}.yaml"),
	}
	f.write(filepath.Join(dir, "a.yaml"), "# nothing of its own\n")
	f.write(filepath.Join(dir, "b.yaml"), coreAddonsText("default", "kubeProxy: {config: {metricsBindAddress: null}}"))
	save := append([]string{"plan", "--all-contexts", "--out", file, "-o", "markdown"}, files...)
	f.says(f.run(2, save...), "context c has no file", "No plan was saved")

	f.write(filepath.Join(dir, "c.yaml"), "")
	f.says(f.run(0, save...), "### kubetend: 3 contexts: to change 2, nothing to do 1", "#### [1] `a, c`")
	f.c.edit(fileKey, "strictARP: false", "strictARP: true")
	f.says(f.run(2, "apply", "--yes", "--plan", file), "out of date")
	f.opened("")

	f.run(0, save...)
	f.says(f.run(0, "apply", "--yes", "--plan", file), "--contexts a,c")
	f.opened("ac")
	f.says(f.run(0, append([]string{"verify", "--all-contexts", "-o", "markdown"}, files...)...), "| CONTEXT | RESULT |")
	f.run(0, "rollback", "--yes", "--all-contexts")
	if strings.Contains(f.a.file()+f.c.file(), "0.0.0.0:10249") {
		f.Error("the rollback left the setting")
	}
}

func fleetRollback(f *testFleet) {
	f.says(f.run(2, "rollback", "--yes", "--all-contexts"), "no apply to several contexts")
	f.run(0, "apply", "--yes", "--context=b", "--set", openMetrics)
	first := regexp.MustCompile(`rollback (\S+) --contexts a,c`).FindStringSubmatch(f.run(0, "apply", "--yes", "--all-contexts", "--set", openMetrics))
	if first == nil {
		f.Fatal("apply does not say how to undo it")
	}
	f.run(0, "apply", "--yes", "--contexts=c", "--set", "kubeProxy.config.ipvs.strictARP=true")
	if history := f.run(0, "history", "--all-contexts"); strings.Count(history, first[1]) != 2 {
		f.Errorf("the run is not on two clusters:\n%s", history)
	}
	f.says(f.run(2, "rollback", "--yes", "--all-contexts", first[1]), "revision 2 has come after")
	f.says(f.run(2, "rollback", "--yes", "--all-contexts", "1"), "name a run")
	f.says(f.run(2, "rollback", "--yes", "--all-contexts", "yesterday"), "none of these contexts")

	f.says(f.run(0, "rollback", "--yes", "--all-contexts"), "in effect on 1 of 3")
	f.opened("abc")
	f.says(f.run(0, "rollback", "--yes", "--all-contexts"), "in effect on 2 of 3")
	if !strings.Contains(f.b.file(), "0.0.0.0:10249") || strings.Contains(f.a.file()+f.c.file(), "0.0.0.0:10249") {
		f.Error("the rollback did not take back just that run")
	}
	f.says(f.run(0, "rollback", "--yes", "--all-contexts", first[1]), "Nothing to do")
}
