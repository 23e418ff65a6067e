name: Hale and Marsh
id: "30b6b5f0d1c85a81"
timezone: Europe/London
people:
  # Nobody has the private half of this key. Put your own in its place.
  dana: {role: owner, keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBo0uGzJgHtbyRZr2J6dn1WotcqEDLPxc3XlyibmQuqM"]}
models:
  default: {provider: anthropic, model: claude-sonnet-4-5, key: "env:ANTHROPIC_API_KEY"}
