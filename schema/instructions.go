package schema

// Instructions identifies what a run of one of the employee's workflows is
// told to do. It is empty if there is no such workflow. With no name, it is
// what the employee is told in a conversation.
func (e *Employee) Instructions(workflow string) string {
	if workflow == "" {
		return DigestOf(e.PersonaDigest.String(), e.WiringDigest.String()).String()
	}
	w := e.Workflow(workflow)
	if w == nil {
		return ""
	}
	return DigestOf(w.Digest.String(), w.Trigger.Digest.String(), e.PersonaDigest.String(), e.WiringDigest.String()).String()
}
