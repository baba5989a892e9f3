apiVersion: v2
name: coredns
description: A stand-in that takes the official chart's main values and, like it, renames the Service's ports.
version: 0.0.1
