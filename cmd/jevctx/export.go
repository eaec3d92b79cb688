package main

type exportCmd struct {
	revisionArg
}

func (*exportCmd) Help() string {
	return `The output is the imported file byte for byte, after decompression.

Example:

  jevctx export fix-parser > session.jsonl`
}

func (c *exportCmd) Run(e *env) error {
	session, err := e.repo.Resolve(c.Rev, e.folder)
	if err != nil {
		return err
	}
	return e.verbatim(session.Export)
}
