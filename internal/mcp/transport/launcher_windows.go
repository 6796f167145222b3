package transport

// endWhenOrphaned has nothing to do, since a job ends with its owner.
func (t *processTree) endWhenOrphaned() {}
