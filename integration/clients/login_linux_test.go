package clients

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// serveTokens renews any login, and knows nothing else.
func serveTokens(out http.ResponseWriter, request *http.Request) {
	if !strings.HasSuffix(request.URL.Path, "/token") {
		http.NotFound(out, request)
		return
	}
	out.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(out, `{"access_token": "made-up-renewed", "refresh_token": "made-up-renewed", "expires_in": 3600,
		"scope": "user:inference user:profile"}`)
}

// tokenProxy returns the variables with which a client finds serveTokens in the place of a host.
func (w *world) tokenProxy(host string) []string {
	w.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(w.t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, Subject: pkix.Name{CommonName: "made up"},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(w.t, err)
	w.write(w.base+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))

	tokens := httptest.NewUnstartedServer(http.HandlerFunc(serveTokens))
	tokens.Config.ErrorLog = log.New(io.Discard, "", 0) // The client also asks for other hosts.
	tokens.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	tokens.StartTLS()
	w.t.Cleanup(tokens.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		far, err := new(net.Dialer).DialContext(request.Context(), "tcp", tokens.Listener.Addr().String())
		if err != nil {
			return
		}
		defer func() { _ = far.Close() }()
		near, _, err := http.NewResponseController(out).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = near.Close() }()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	w.t.Cleanup(proxy.Close)
	return []string{"HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1", "NODE_EXTRA_CA_CERTS=" + w.base + "/ca.pem"}
}

// withLogin has the client use a login that has expired, in place of its key, and returns that file.
func (w *world) withLogin() (file string) {
	w.t.Helper()
	usual := w.client
	w.client = new(*usual)
	switch usual {
	case claude:
		file = w.inHome(".claude/.credentials.json")
		w.write(file, `{"claudeAiOauth": {"accessToken": "made-up", "refreshToken": "made-up", "expiresAt": 1,
			"scopes": ["user:inference", "user:profile"], "subscriptionType": "pro"}}`)
		w.env = w.tokenProxy("platform.claude.com")
		w.client.configure = func(w *world, url string) []string {
			return slices.DeleteFunc(usual.configure(w, url), func(v string) bool { return strings.HasSuffix(v, madeUpKey) })
		}
	case codex:
		file = w.inHome(".codex/auth.json")
		token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 1}`)) + ".bm8"
		w.write(file, fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z",
			"tokens": {"id_token": %[1]q, "access_token": %[1]q, "refresh_token": "made-up", "account_id": "made-up"}}`, token))
		tokens := httptest.NewServer(http.HandlerFunc(serveTokens))
		w.t.Cleanup(tokens.Close)
		w.env = []string{"CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + tokens.URL + "/token"}
	}
	return file
}
