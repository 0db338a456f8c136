package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// An Exchange is a request and its reply.
type Exchange struct {
	// Route is "" for a request that no route matched, such as one for a title.
	Route   string
	Request Request
	Reply   Step
}

// A Server plays routes to one client. The first route that matches a request answers it.
type Server struct {
	routes []Route

	mu        sync.Mutex
	played    []int // for each route, how many of its steps
	exchanges []Exchange
	problems  []error
}

// NewServer returns a server at the start of each route.
func NewServer(routes ...Route) *Server {
	return &Server{routes: routes, played: make([]int, len(routes))}
}

// Exchanges returns all so far, oldest first.
func (s *Server) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.exchanges)
}

// Err says how the client strayed from the script: by a request that could not
// be read, by asking past the end of a route, or by leaving steps unplayed.
func (s *Server) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	problems := slices.Clone(s.problems)
	for i, route := range s.routes {
		if s.played[i] != len(route.Steps) {
			problems = append(problems,
				fmt.Errorf("route %q has %d steps, but got %d requests", route.Name, len(route.Steps), s.played[i]))
		}
	}
	return errors.Join(problems...)
}

// A dialect is a request in one protocol, which knows how to be answered.
type dialect interface {
	neutral() Request
	answer(w http.ResponseWriter, id string, reply Step)
}

func dialectOf(path string) dialect {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return &anthropicRequest{}
	case strings.HasSuffix(path, "/responses"):
		return &openAIRequest{}
	case strings.HasSuffix(path, ":generateContent"):
		return &geminiRequest{}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return &geminiRequest{stream: true}
	}
	return nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d := dialectOf(r.URL.Path)
	if d == nil || r.Method != http.MethodPost {
		http.NotFound(w, r) // clients do without token counts and lists of models
		return
	}
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, d)
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.problems = append(s.problems, fmt.Errorf("%s: %w", r.URL.Path, err))
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request := d.neutral()
	request.Body = body
	id, reply := s.next(request)
	d.answer(w, id, reply)
}

func (s *Server) next(request Request) (id string, reply Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Plain text ends the turn, so a client that strays stops rather than retries.
	exchange := Exchange{Request: request, Reply: Step{Text: "The script has no reply to this."}}
	if i := slices.IndexFunc(s.routes, func(r Route) bool { return r.Match(request) }); i >= 0 {
		route := s.routes[i]
		exchange.Route = route.Name
		if s.played[i] < len(route.Steps) {
			exchange.Reply = route.Steps[s.played[i]]
		}
		s.played[i]++
	}
	if from := exchange.Reply.From; from != nil {
		exchange.Reply = from(request)
	}
	id = fmt.Sprintf("%03d", len(s.exchanges)+1)
	exchange.Reply.Calls = slices.Clone(exchange.Reply.Calls) // tests share steps
	for i := range exchange.Reply.Calls {
		exchange.Reply.Calls[i].ID = fmt.Sprintf("call_%s_%d", id, i)
	}
	s.exchanges = append(s.exchanges, exchange)
	return id, exchange.Reply
}
