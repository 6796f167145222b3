package mcp

import "cmp"

// extensions is a closed list, so that a server cannot choose one such as .exe.
var extensions = map[string]string{
	"application/json": ".json", "application/pdf": ".pdf", "audio/mpeg": ".mp3", "audio/wav": ".wav",
	"image/gif": ".gif", "image/jpeg": ".jpg", "image/png": ".png", "image/webp": ".webp",
	"text/markdown": ".md", "text/plain": ".txt",
}

// FileName returns a name for a file that holds content of this media type.
func FileName(mediaType string) string { return "output" + cmp.Or(extensions[mediaType], ".bin") }
