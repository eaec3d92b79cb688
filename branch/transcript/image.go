package transcript

import (
	"bytes"
	"slices"
)

// An image is inline data or an address. Its fields are still escaped.
type image struct{ mediaType, data, url []byte }

// imageOf reads an image part of any format.
func imageOf(part value) (img image, ok bool) {
	if source := part.get("source"); source.either("data", "url").exists() {
		part = source
	}
	address := part.either("image_url", "url", "uri")
	if address.isObject() {
		address = address.get("url")
	}
	img = image{part.either("media_type", "mimeType", "mime").inner(), part.get("data").inner(), address.inner()}
	if part.get("image").isObject() {
		img = converseImage(part)
	}
	if rest, inline := bytes.CutPrefix(img.url, []byte("data:")); inline {
		img.mediaType, img.data, _ = bytes.Cut(rest, []byte(";base64,"))
	}
	if len(img.data) > 0 {
		return image{mediaType: wellFormed(img.mediaType), data: wellFormed(img.data)}, bytes.HasPrefix(img.mediaType, []byte("image"))
	}
	return image{url: wellFormed(img.url)}, bytes.HasPrefix(img.url, []byte("http"))
}

func (img image) address() []byte {
	if img.data == nil {
		return img.url
	}
	return slices.Concat([]byte("data:"), img.mediaType, []byte(";base64,"), img.data)
}
