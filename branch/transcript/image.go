package transcript

import "bytes"

// An image is inline data or an address. Its fields are still escaped.
type image struct{ mediaType, data, url []byte }

func isImage(part value) bool {
	kind := part.get("type")
	if kind.isOneOf("image", "image_url", "input_image") || part.get("mime").startsWith("image/") {
		return true
	}
	return !kind.exists() && (part.get("image").isObject() || isGeminiImage(part))
}

// imageOf reads an image part of any format, and reports whether another API could show it.
func imageOf(part value) (img image, ok bool) {
	img = imageFieldsOf(part)
	if rest, isInline := bytes.CutPrefix(img.url, []byte("data:")); isInline {
		img.mediaType, img.data, _ = bytes.Cut(rest, []byte(";base64,"))
	}
	if len(img.data) == 0 {
		return image{url: wellFormed(img.url)}, bytes.HasPrefix(img.url, []byte("http"))
	}
	inline := image{mediaType: wellFormed(img.mediaType), data: wellFormed(img.data)}
	return inline, bytes.HasPrefix(img.mediaType, []byte("image"))
}

func imageFieldsOf(part value) image {
	if part.get("image").isObject() {
		return converseImage(part)
	}
	if isGeminiImage(part) {
		return geminiImage(part)
	}
	if source := part.get("source"); source.either("data", "url").exists() {
		part = source
	}
	address := part.either("image_url", "url", "uri")
	if address.isObject() {
		address = address.get("url")
	}
	return image{
		mediaType: part.either("media_type", "mimeType", "mime").inner(),
		data:      part.get("data").inner(),
		url:       address.inner(),
	}
}

func (img image) address() []byte {
	if img.data == nil {
		return img.url
	}
	return fill("data:%;base64,%", img.mediaType, img.data)
}
