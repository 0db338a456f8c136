package client

// A Service is a background process to which a client may hand its work. One that
// was started outside a run would do that work outside the guard.
type Service struct {
	// Env has the variables, as NAME=value, that keep the client from using it.
	Env []string
	// Folders hold its sockets and queues.
	Folders []string
}

// A ServiceUser is a Harness that has a Service.
type ServiceUser interface {
	// Service returns the one of the user with this id.
	Service(launch Launch, uid int) Service
}
