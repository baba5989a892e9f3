# One apply creates an EKS cluster, turns on custom networking before the first node starts, and forwards a DNS zone.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws", version = "~> 6.0" }
    kubetend = { source = "kubetend/kubetend" }
  }
}

variable "region" { type = string }
variable "cluster_role_arn" { type = string }
variable "node_role_arn" { type = string }
variable "node_subnet_ids" { type = list(string) }

variable "pod_subnet_ids" {
  description = "The subnet that pods take their addresses from, for each availability zone of node_subnet_ids."
  type        = map(string)
}

provider "aws" {
  region = var.region
}

resource "aws_eks_cluster" "this" {
  name     = "example"
  role_arn = var.cluster_role_arn

  vpc_config {
    subnet_ids = var.node_subnet_ids
  }

  access_config {
    authentication_mode                         = "API"
    bootstrap_cluster_creator_admin_permissions = true
  }
}

provider "kubetend" {
  eks {
    # Unlike name, id is unknown while the cluster has yet to be created or replaced, so nothing connects too early.
    cluster_name = aws_eks_cluster.this.id
    region       = var.region
  }
}

resource "kubetend_addons" "this" {
  declaration = yamlencode({
    apiVersion = "kubetend.dev/v1alpha1"
    kind       = "CoreAddons"
    spec = {
      vpcCNI = {
        customNetworking = {
          subnets = { for zone, id in var.pod_subnet_ids : zone => { id = id } }
        }
      }
      coreDNS = {
        forwardZones = [{ zone = "corp.example", to = ["192.0.2.53"] }]
      }
    }
  })
}

resource "aws_eks_node_group" "first" {
  cluster_name  = aws_eks_cluster.this.name
  node_role_arn = var.node_role_arn
  subnet_ids    = var.node_subnet_ids

  scaling_config {
    desired_size = 2
    min_size     = 2
    max_size     = 4
  }

  # A node that started earlier would give its pods addresses from its own subnet.
  depends_on = [kubetend_addons.this]
}
