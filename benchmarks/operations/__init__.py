"""Load and fault runs against whole deployments, on loopback. See docs/resilience.md."""
