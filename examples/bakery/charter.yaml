name: Rye Street Bakery
id: "b253916679c10a46"
timezone: Europe/Amsterdam
people:
  # Nobody has the private half of this key. Put your own in its place.
  dana: {role: owner, keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBo0uGzJgHtbyRZr2J6dn1WotcqEDLPxc3XlyibmQuqM"]}
