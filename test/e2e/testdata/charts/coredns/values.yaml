fullnameOverride: dns
replicaCount: 1
image: {}
deployment:
  selector: {matchLabels: {app: dns}}
service: {}
serviceAccount: {}
clusterRole: {}
resources:
  limits: {cpu: 100m}
servers: []
