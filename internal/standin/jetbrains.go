package standin

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
)

// IDEImage returns a disk image, as the stand-in's hdiutil reads one, with a quarantined IDE in it.
// app is its name, such as "IntelliJ IDEA.app".
func IDEImage(app, productCode, version string) []byte {
	var image bytes.Buffer
	archive := tar.NewWriter(&image)
	// Writing to memory cannot fail.
	link := func(name, target string) {
		_ = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target})
	}
	file := func(name, content string) {
		_ = archive.WriteHeader(&tar.Header{Name: path.Join(app, name), Mode: 0o644, Size: int64(len(content)), ModTime: time.Unix(1e9, 0)})
		_, _ = archive.Write([]byte(content))
	}
	link("Applications", "/Applications")
	link(app+"/Contents/MacOS/idea", spec.Program)
	file(spec.Quarantine, "")
	file("Contents/Info.plist", `<?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><dict><key>CFBundleExecutable</key><string>idea</string></dict></plist>`)
	file("Contents/Resources/product-info.json", fmt.Sprintf(`{"version": %q, "productCode": %q, "productVendor": "JetBrains",
		"dataDirectoryName": "IntelliJIdea%.6[1]s", "launch": [{"os": "macOS", "vmOptionsFilePath": "../bin/idea.vmoptions"}]}`, version, productCode))
	file("Contents/lib/app.jar", strings.Repeat(version, 1<<15))
	_ = archive.Close()
	return image.Bytes()
}

// JetBrains plays JetBrains' release list and download site, on a machine's loopback.
type JetBrains struct {
	// URL is the site's, and Releases the list's.
	URL, Releases string

	mu        sync.Mutex
	requests  []string
	intercept Interceptor
}

// An Interceptor may answer a request in the site's place. file is what the site would send.
type Interceptor func(w http.ResponseWriter, r *http.Request, file []byte) (answered bool)

// products lists each product's releases, the newest first.
var products = map[string]struct {
	app, productCode string
	versions         []string
}{
	"IIU": {"IntelliJ IDEA.app", "IU", []string{"2026.1.10", "2026.1.2", "2025.3"}},
	"PCP": {"PyCharm.app", "PY", []string{"2026.2"}},
}

// ServeJetBrains starts the site. It has IIU 2026.1.10, 2026.1.2 and 2025.3, and PCP 2026.2, each
// at URL/CODE-VERSION-aarch64.dmg.
func (m *Machine) ServeJetBrains() *JetBrains {
	site := &JetBrains{}
	site.URL = m.Serve(http.HandlerFunc(site.answer))
	site.Releases = site.URL + "/products/releases"
	return site
}

// ServeJetBrainsToBoth starts two sites with one URL: in the guest, and on the test's own loopback.
// So a test can tell which of the two asked for a file.
func (g *Guest) ServeJetBrainsToBoth() (inGuest, outside *JetBrains) {
	g.t.Helper()
	var listener net.Listener
	testkit.Eventually(g.t, "a port is free on both loopbacks", func() bool {
		var err error
		inGuest = g.ServeJetBrains()
		listener, err = net.Listen("tcp4", strings.TrimPrefix(inGuest.URL, "http://"))
		return err == nil
	})
	outside = &JetBrains{URL: inGuest.URL, Releases: inGuest.Releases}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(outside.answer)}}
	server.Start()
	g.t.Cleanup(server.Close)
	return inGuest, outside
}

// Intercept sets the interceptor, or with nil removes it.
func (j *JetBrains) Intercept(intercept Interceptor) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.intercept = intercept
}

// Requests returns the path, and Range if any, of each request whose path ends with the suffix.
func (j *JetBrains) Requests(suffix string) []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.requests), func(request string) bool {
		return !strings.HasSuffix(strings.Fields(request)[0], suffix)
	})
}

func (j *JetBrains) answer(w http.ResponseWriter, r *http.Request) {
	j.mu.Lock()
	j.requests = append(j.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Range")))
	intercept := j.intercept
	j.mu.Unlock()
	switch file := jetBrainsFile(r); {
	case intercept != nil && intercept(w, r, file):
	case file == nil:
		http.NotFound(w, r)
	default:
		http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(file))
	}
}

func jetBrainsFile(r *http.Request) []byte {
	if r.URL.Path == "/products/releases" {
		return releaseList(r)
	}
	for code, product := range products {
		for _, version := range product.versions {
			switch name := code + "-" + version + "-aarch64.dmg"; r.URL.Path {
			case "/" + name:
				return IDEImage(product.app, product.productCode, version)
			case "/" + name + ".sha256":
				return fmt.Appendf(nil, "%x *%s\n", sha256.Sum256(IDEImage(product.app, product.productCode, version)), name)
			}
		}
	}
	return nil
}

// releaseList puts a preview first unless only releases are asked for. Neither the preview nor the
// Intel builds can be downloaded.
func releaseList(r *http.Request) []byte {
	query := r.URL.Query()
	versions := products[query.Get("code")].versions
	if len(versions) == 0 {
		return []byte("{}")
	}
	if query.Get("type") != "release" {
		versions = append([]string{"2099.1"}, versions...)
	}
	if query.Get("latest") == "true" {
		versions = versions[:1]
	}
	var releases []string
	for _, version := range versions {
		releases = append(releases, fmt.Sprintf(`{"version": %q, "build": "261.1", "downloads": {"mac": {"link": "%[2]s.dmg"},
			"macM1": {"link": "%[2]s-aarch64.dmg", "size": 1, "checksumLink": "%[2]s-aarch64.dmg.sha256"}}}`,
			version, "http://"+r.Host+"/"+query.Get("code")+"-"+version))
	}
	return fmt.Appendf(nil, `{%q: [%s]}`, query.Get("code"), strings.Join(releases, ","))
}
