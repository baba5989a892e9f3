// Command authenticator says whom aws-iam-authenticator's own mapper lets in with an aws-auth ConfigMap.
// It reads one question per line of JSON, and writes one answer for each.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/aws-iam-authenticator/pkg/arn"
	"sigs.k8s.io/aws-iam-authenticator/pkg/config"
	"sigs.k8s.io/aws-iam-authenticator/pkg/mapper/configmap"
	"sigs.k8s.io/aws-iam-authenticator/pkg/token"
)

type question struct {
	Data map[string]string
	// Callers are ARNs as STS reports them.
	Callers []string
}

type answer struct {
	// Complaint is the authenticator's error on reading the data, if any.
	Complaint string
	// Admitted holds the callers that get in. Placeholders in their names are not filled in.
	Admitted map[string]identity
}

type identity struct {
	Username string
	Groups   []string
}

type event struct {
	Type   string           `json:"type"`
	Object corev1.ConfigMap `json:"object"`
}

func main() {
	logrus.SetOutput(io.Discard)
	// The mapper loads its data only from a watch. Each watch here delivers one event and ends, so the arrival of the
	// next watch shows that the event has been handled.
	watching, events := make(chan struct{}), make(chan event)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		watching <- struct{}{}
		w.Header().Set("Content-Type", "application/json")
		check(json.NewEncoder(w).Encode(<-events))
	}))
	mapper, err := configmap.NewConfigMapMapper(config.Config{Master: server.URL})
	check(err)
	check(mapper.Start(nil))
	<-watching

	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var q question
		err := in.Decode(&q)
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		events <- event{"MODIFIED", corev1.ConfigMap{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Name: "aws-auth"}, Data: q.Data,
		}}
		<-watching
		check(out.Encode(judge(mapper, q)))
	}
}

func judge(mapper *configmap.ConfigMapMapper, q question) answer {
	a := answer{Admitted: map[string]identity{}}
	if _, _, _, err := configmap.ParseMap(q.Data); err != nil {
		a.Complaint = err.Error()
	}
	for _, caller := range q.Callers {
		_, canonical, err := arn.Canonicalize(caller)
		if err != nil {
			continue
		}
		account := strings.Split(canonical, ":")[4]
		if mapping, err := mapper.Map(&token.Identity{ARN: caller, CanonicalARN: canonical, AccountID: account}); err == nil {
			a.Admitted[caller] = identity{mapping.Username, mapping.Groups}
		} else if mapper.IsAccountAllowed(account) {
			a.Admitted[caller] = identity{Username: canonical}
		}
	}
	return a
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
