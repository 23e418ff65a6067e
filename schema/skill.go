package schema

// Skill is a folder with a SKILL.md.
type Skill struct {
	Name, Description, Body string
	Plugins                 []Ref // those that it can't do without
	Folder                  Hash  // its references and scripts
	Digest                  Digest
	At                      Pos
}

func (r *reader) skill(folder entry) *Skill {
	r.checkName(Ref{folder.Name, folder.at()}, "a skill's folder")
	file, others := r.openPackage(folder, "SKILL.md")
	n, body := r.document(file, skillFormat)
	s := &Skill{
		Name: folder.Name, Description: n.get("description").text(), Body: body,
		Folder: folder.Hash, Digest: DigestOf(string(n.json()), body, hashesOf(others)), At: file.at(),
	}
	for _, plugin := range r.atMost(maxEntries, n.get("plugins")) {
		if name := plugin.get("name"); name == nil {
			s.Plugins = append(s.Plugins, plugin.ref())
		} else if !plugin.get("optional").flag(false) {
			s.Plugins = append(s.Plugins, name.ref())
		}
	}
	return s
}
