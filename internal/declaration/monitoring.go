package declaration

import (
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubetend/kubetend/api/v1alpha1"
)

func (ps *pathErrors) checkMonitoring(m *v1alpha1.Monitoring) {
	ps.checkLabels(m.Labels, "monitoring.labels")
	if strings.ContainsFunc(m.ProxyImage, unicode.IsSpace) {
		ps.addf("monitoring.proxyImage", "%q is not an image; write one of kube-rbac-proxy, with its tag", m.ProxyImage)
	}
	if m.ProxyPort != 0 && (m.ProxyPort < 1024 || m.ProxyPort > 65535) {
		ps.addf("monitoring.proxyPort", "takes a port from 1024 to 65535, since the proxy does not run as root")
	}
	if m.ProxyTLS == nil {
		return
	}
	if len(validation.IsDNS1123Subdomain(m.ProxyTLS.SecretName)) > 0 {
		ps.addf("monitoring.proxyTLS.secretName", "%q cannot name a Secret; give one in kube-system with tls.crt, tls.key and ca.crt", m.ProxyTLS.SecretName)
	}
	if len(validation.IsDNS1123Subdomain(m.ProxyTLS.ServerName)) > 0 {
		ps.addf("monitoring.proxyTLS.serverName", "%q is not a DNS name; give one that the certificate has", m.ProxyTLS.ServerName)
	}
}
