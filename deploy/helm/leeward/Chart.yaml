apiVersion: v2
name: leeward
description: Simulates the wind and water of game worlds, and streams them to thin clients.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
