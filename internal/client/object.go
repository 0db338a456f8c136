package client

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object that keeps its order, and the very text of what is not changed.
type Object []Member

// A Member is one of an Object's.
type Member struct {
	Name  string
	Value jsontext.Value
}

// ParseObject takes nothing at all for an empty object.
func ParseObject(data []byte) (o Object, err error) {
	data = bytes.TrimSpace(Text(data))
	if len(data) == 0 {
		return nil, nil
	}
	var whole jsontext.Value
	if err := Decode(data, &whole); err != nil {
		return nil, err
	}
	if whole.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	// Being valid, it reads without error.
	decoder := jsontext.NewDecoder(bytes.NewReader(data), lenient)
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken()
		name := token.String()
		value, _ := decoder.ReadValue()
		o.Set(name, value.Clone())
	}
	return o, nil
}

// Get returns nil for a name that it lacks.
func (o Object) Get(name string) jsontext.Value {
	if at := slices.IndexFunc(o, func(m Member) bool { return m.Name == name }); at >= 0 {
		return o[at].Value
	}
	return nil
}

// Set replaces a member, or adds it at the end.
func (o *Object) Set(name string, value jsontext.Value) {
	if at := slices.IndexFunc(*o, func(m Member) bool { return m.Name == name }); at >= 0 {
		(*o)[at].Value = value
	} else {
		*o = append(*o, Member{name, value})
	}
}

// MapTexts converts the list of strings that the names lead to, if there is one.
func (o *Object) MapTexts(names []string, convert func(string) string) {
	var texts []string
	value := o.Get(names[0])
	if inner, err := ParseObject(value); len(names) > 1 && inner != nil && err == nil {
		inner.MapTexts(names[1:], convert)
		o.Set(names[0], inner.JSON())
	} else if len(names) == 1 && value != nil && Decode(value, &texts) == nil {
		for i, text := range texts {
			texts[i] = convert(text)
		}
		o.Set(names[0], Encode(texts))
	}
}

// JSON returns it on one line, but for the members that had several.
func (o Object) JSON() jsontext.Value {
	var members [][]byte
	for _, m := range o {
		members = append(members, slices.Concat(Encode(m.Name), []byte(":"), m.Value))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}
