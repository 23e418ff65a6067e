name: Expense Desk
id: "4afcdf67239d4fde"
timezone: America/Chicago
people:
  # Nobody has the private half of this key. Put your own in its place.
  dana: {role: owner, keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBo0uGzJgHtbyRZr2J6dn1WotcqEDLPxc3XlyibmQuqM"]}
