package client

import (
	"context"
	"errors"
	"io"
	"net/http"
)

// ProblemTrailer says why a long reply is not whole.
const ProblemTrailer = "Charter-Problem"

// Backup writes the controller's state to out, for as long as that takes.
func (c *Client) Backup(ctx context.Context, out io.Writer) error {
	response, err := c.open(ctx, http.MethodPost, "/backup", nil, 0)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.Copy(out, response.Body); err != nil {
		return err
	} else if problem := response.Trailer.Get(ProblemTrailer); problem != "" {
		return errors.New(problem)
	}
	return nil
}
