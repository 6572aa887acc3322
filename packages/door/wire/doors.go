package wire

// The doors that other doors call, whose protocols are therefore part of the kit: [Client.Send]
// and [Client.Tunnel], and package keys. These names are fixed, and shared code has no other door's.
const (
	SitesDoor   = "net" // a published name
	SecretsDoor = "kms" // a published name
)
