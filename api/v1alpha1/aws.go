package v1alpha1

// VPCCNI declares settings of the Amazon VPC CNI.
type VPCCNI struct {
	Lifecycle `json:",inline"`

	// Env sets variables by name, each in the container that reads it.
	Env              map[string]string `json:"env,omitempty"`
	CustomNetworking *CustomNetworking `json:"customNetworking,omitempty"`
	Workload         *Workload         `json:"workload,omitempty"`
}

// CustomNetworking gives pods addresses from other subnets than their node's. Only new nodes use it.
type CustomNetworking struct {
	// Subnets are by availability zone.
	Subnets map[string]Subnet `json:"subnets"`
}

// Subnet is where one zone's pods get their addresses.
type Subnet struct {
	ID             string   `json:"id"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
}

// AWSAuth declares entries of the aws-auth ConfigMap. Other entries stay.
type AWSAuth struct {
	Roles    []Identity `json:"roles,omitempty"`
	Users    []Identity `json:"users,omitempty"`
	Accounts []string   `json:"accounts,omitempty"`
}

// Identity maps an IAM role or user to a Kubernetes user and groups.
type Identity struct {
	ARN      string   `json:"arn"`
	Username string   `json:"username,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}
