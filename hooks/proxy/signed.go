package proxy

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/objects/hint"
)

var errSigned = hint.With(errors.New("it is signed over its body, so an edit would have it refused"),
	"log in with a bearer token or an API key, such as AWS_BEARER_TOKEN_BEDROCK")

// digestHeaders hold a hash of the body, which the upstream checks.
var digestHeaders = []string{
	"Content-Digest", "Repr-Digest", "Digest", "Content-Md5",
	"X-Amz-Content-Sha256", "X-Content-Sha256", "X-Ms-Content-Sha256",
}

// isSigned reports whether a request's login or checksum covers its body.
func isSigned(r *http.Request) bool {
	// Such schemes are AWS4-HMAC-SHA256, AWS4-ECDSA-P256-SHA256, TC3-HMAC-SHA256, HMAC and Signature.
	scheme, _, _ := strings.Cut(strings.ToUpper(r.Header.Get("Authorization")), " ")
	namesSignature := strings.HasSuffix(scheme, "-SHA256") || strings.HasPrefix(scheme, "HMAC") || scheme == "SIGNATURE"
	hasDigest := slices.ContainsFunc(digestHeaders, func(name string) bool { return r.Header.Get(name) != "" })
	return namesSignature || hasDigest || r.URL.Query().Has("X-Amz-Signature")
}
