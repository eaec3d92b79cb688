package proxy

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// A cloud has an address for each region and service, and a client with no base URL picks among them.
// Behind the proxy the client cannot, so these routes pick as it would have.

// A Destination is where Claude Code would send its requests with no proxy. The plugin's destination.js works it out.
type Destination struct {
	Provider string `json:"provider"`
	// URL is the user's own base URL. Without one the provider's usual address applies, for Bedrock that of Region.
	URL    string `json:"url"`
	Region string `json:"region"`
}

func (d Destination) route() (path string, upstream UpstreamFunc, err error) {
	switch {
	case d.URL == "" && d.Provider == "vertex":
		return "/v1", VertexUpstream("global", "/v1"), nil
	case d.URL == "" && d.Provider == "bedrock":
		return "", bedrockUpstream(d.Region), nil
	case d.URL == "" && d.Provider == "anthropic":
		d.URL = AnthropicAPI
	}
	parsed, err := ParseUpstream("Claude Code's base URL", d.URL)
	if err != nil {
		return "", nil, err
	}
	return parsed.EscapedPath(), always(parsed), nil
}

// VertexUpstream keeps each request in the region that its path names. With an API key the path names none, and
// the request goes to the usual location. The version is the base URL's path, if the client adds none.
func VertexUpstream(usualLocation, version string) UpstreamFunc {
	locationInPath := regexp.MustCompile(`/locations/([a-z0-9-]+)/`)
	return func(r *http.Request) (*url.URL, error) {
		location := usualLocation
		if found := locationInPath.FindStringSubmatch(r.URL.Path); found != nil {
			location = found[1]
		}
		host := location + "-aiplatform.googleapis.com"
		switch location {
		case "global":
			host = "aiplatform.googleapis.com"
		case "us", "eu":
			host = "aiplatform." + location + ".rep.googleapis.com"
		}
		return &url.URL{Scheme: "https", Host: host, Path: version}, nil
	}
}

// bedrockUpstream tells calls of a model from those that list models, which another service answers.
func bedrockUpstream(region string) UpstreamFunc {
	return func(r *http.Request) (*url.URL, error) {
		service := "bedrock"
		if strings.Contains(r.URL.Path, "/model/") {
			service = "bedrock-runtime"
		}
		return &url.URL{Scheme: "https", Host: service + "." + region + ".amazonaws.com"}, nil
	}
}
