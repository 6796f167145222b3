package textfile

// Pipes returns the text of each pipe that has been read, by path, for another process to give to SetPipes.
func Pipes() map[string][]byte {
	texts := map[string][]byte{}
	for path := range pipes.Range {
		if text, err := Read(path.(string)); err == nil {
			texts[path.(string)] = text
		}
	}
	return texts
}

// SetPipes has Read return these texts.
func SetPipes(texts map[string][]byte) {
	for path, text := range texts {
		pipes.Store(path, func() ([]byte, error) { return text, nil })
	}
}
