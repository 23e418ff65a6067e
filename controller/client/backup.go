package client

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// ProblemTrailer says why a long reply is not whole.
const ProblemTrailer = "Charter-Problem"

// BackupRequest may show that the caller has the controller's key already.
type BackupRequest struct {
	KeySHA256 string `json:"key_sha256,omitempty"`
}

// ShowingKey takes the content of controller.key.
func ShowingKey(key []byte) BackupRequest {
	return BackupRequest{fmt.Sprintf("%x", sha256.Sum256(key))}
}

// Backup writes the controller's state to out, for as long as that takes.
func (c *Client) Backup(ctx context.Context, request BackupRequest, out io.Writer) error {
	body, _ := json.Marshal(request) // it always encodes
	response, err := c.open(ctx, http.MethodPost, "/backup", body, noTimeout)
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
