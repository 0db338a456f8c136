package redact

import (
	"slices"
	"strings"
)

const (
	// minRandom is the length from which chance and language can be told apart.
	minRandom = 20
	// A hex value has no language. Those as long as a commit's id are taken for one.
	minSecretHex, sha1Digits, sha256Digits = 32, 40, 64
	// maxFamiliar is the share of familiar pairs below which a value is random. Names have
	// about 0.7, and random letters and digits 0.2.
	maxFamiliar = 0.42
)

// commonPairs make up nine in ten of the pairs of letters in the names of Go's standard library.
const commonPairs = `ab ac ad ag ai ak al am an ap ar as at au ay ba be bi bl bo bs bu ca ce ch ci ck cl co cr cs ct cu
	da dd de di dl do dr ds du ea ec ed ee ef eg el em en ep eq er es et ev ew ex fa fe ff fi fl fo fr ft fu ge gi gn go
	gr gs ha he hi ho hr ia ib ic id ie if ig il im in io ip ir is it iv iz ke ks la ld le lf li ll lo ls lt lu ly ma mb
	me mi mm mo mp ms mu na nc nd ne nf ng ni nk nl nn no ns nt nu nv oa ob oc od of og oi ok ol om on oo op or os ot ou
	ov ow pa pe pi pl po pp pr ps pt pu qu ra rc rd re rg ri rk rm rn ro rr rs rt ru ry sa sc se sh si sk sl sm so sp ss
	st su sy ta tc te th ti tl to tp tr ts tt tu ty ub uc ue ui ul um un up ur us ut va ve vi wa we wi wr xp xt ym yn yp
	ys ze`

var (
	isCommonPair = func() (table [26][26]bool) {
		for pair := range strings.FieldsSeq(commonPairs) {
			table[pair[0]-'a'][pair[1]-'a'] = true
		}
		return table
	}()

	// A path has a plain folder, or a file's ending. Base64 has slashes too, but seldom either of these.
	pathLike = lazily(`^\.{0,2}/[\w.-]{1,12}/|^\.{1,2}/|(?:^|/)\.?[a-z][a-z_.-]{2,}/|\.[a-z][a-z0-9]{0,4}$`)
	keyLike  = lazily(`^[\w+/=-]{12,}$`)
)

// hideRandomValues looks at each long run of the characters that tokens, and paths, are made of.
func (m *marked) hideRandomValues() {
	for from, to := 0, 0; from < len(m.text); from = to + 1 {
		for to = from; to < len(m.text) && isTokenByte(m.text[to]); {
			to++
		}
		token := strings.TrimRight(m.text[from:to], ".")
		before := m.text[:from]
		switch {
		case len(token) < minRandom || strings.HasSuffix(before, "sha256:") || strings.HasPrefix(token, "sha512-"):
		case len(token) == sha256Digits && isHex(token) && strings.HasSuffix(before, "="):
			m.hide(from, from+len(token))
		case strings.HasPrefix(token, "//"):
			// A webhook's address is its secret.
			m.hideRandomParts(from, token, "/")
		case !pathLike().MatchString(token) && !strings.HasSuffix(before, "~"):
			m.hideRandomParts(from, token, ".")
		}
	}
}

func (m *marked) hideRandomParts(at int, token, separator string) {
	for part := range strings.SplitSeq(token, separator) {
		if !strings.Contains(part, ".") && isRandom(part) {
			m.hide(at, at+len(part))
		}
		at += len(part) + len(separator)
	}
}

// isRandom leaves out the parts that are words, numbers and ids, so that these neither hide a secret nor make one.
func isRandom(token string) bool {
	var length, longest, pairs, familiar int
	for part := range strings.FieldsFuncSeq(token, func(r rune) bool { return r == '-' || r == '_' }) {
		if isHex(part) {
			isID := len(part) < minSecretHex || len(part) == sha1Digits || len(part) == sha256Digits
			if !isID && strings.ContainsAny(part, "abcdefABCDEF") {
				return true
			}
			continue
		}
		if len(part) < 12 && strings.ToLower(part) == part {
			continue
		}
		length += len(part)
		longest = max(longest, len(part))
		for i := 1; i < len(part); i++ {
			// A number, or a line that is drawn with signs, says nothing either way.
			if a, b := part[i-1], part[i]; isLetter(a) || isLetter(b) {
				pairs++
				if isFamiliar(a, b) {
					familiar++
				}
			}
		}
	}
	return length >= minRandom && longest >= 12 && pairs >= 12 && float64(familiar) < maxFamiliar*float64(pairs)
}

// isFamiliar reports whether b would follow a within a word.
func isFamiliar(a, b byte) bool {
	const lowerCase = 'a' - 'A'
	beginsWord := a >= 'a' && b < 'a'
	return isLetter(a) && isLetter(b) && !beginsWord && isCommonPair[(a|lowerCase)-'a'][(b|lowerCase)-'a']
}

// looksLikeKey is for a value whose name says that it may be a secret, so it asks for less than isRandom.
func looksLikeKey(value string) bool {
	if isHex(value) {
		return len(value) >= 8 && strings.ContainsAny(value, "abcdefABCDEF") || len(value) >= 16
	}
	isMixed := func(part string) bool { return len(part) >= 8 && strings.ContainsAny(part, "0123456789") }
	parts := strings.FieldsFunc(value, func(r rune) bool { return r == '-' || r == '_' })
	return keyLike().MatchString(value) && !pathLike().MatchString(value) && slices.ContainsFunc(parts, isMixed)
}

func isHex(text string) bool {
	return text != "" && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

func isTokenByte(b byte) bool { return isLetter(b) || isDigit(b) || strings.IndexByte("+/_.-", b) >= 0 }
func isLetter(b byte) bool    { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }
func isDigit(b byte) bool     { return '0' <= b && b <= '9' }
