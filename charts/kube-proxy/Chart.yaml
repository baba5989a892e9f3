apiVersion: v2
name: kube-proxy
description: kube-proxy for Linux nodes, laid out as kubeadm does, and able to take over a running one in place
type: application
version: 0.1.0
kubeVersion: ">=1.23.0-0"
