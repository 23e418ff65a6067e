package modeltest

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"io"
	"net/http"

	"github.com/charter-controller/charter/controller/model"
)

// PNG returns a black picture.
func PNG(width, height int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))) // a buffer takes every write
	return out.Bytes()
}

// readWish reads a request for a picture or for speech.
func readWish(_ http.Header, data []byte) (Request, error) {
	body, err := decode[struct {
		Model, Prompt, Size, Input, Voice string
		Format                            string `json:"response_format"`
	}](data)
	if err == nil && (body.Model == "" || body.Prompt == "" && (body.Input == "" || body.Voice == "")) {
		err = errors.New("model is required, with a prompt or else an input and a voice")
	}
	return Request{Model: body.Model, Messages: []model.Message{{Role: model.User, Text: body.Prompt + body.Input}}}, err
}

func readRecording(header http.Header, data []byte) (Request, error) {
	form := http.Request{Method: http.MethodPost, Header: header, Body: io.NopCloser(bytes.NewReader(data))}
	file, about, err := form.FormFile("file")
	if err != nil {
		return Request{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	recording := model.File{Name: about.Filename, MediaType: about.Header.Get("Content-Type"), Content: content}
	return Request{Model: form.FormValue("model"), Messages: []model.Message{{Role: model.User, Files: []model.File{recording}}}}, err
}

func writeImage(w http.ResponseWriter, _ Request, reply Reply) {
	writeJSON(w, http.StatusOK, object{"created": 1, "data": []object{{"b64_json": []byte(reply.Text)}}})
}

func writeSpeech(w http.ResponseWriter, _ Request, reply Reply) {
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = io.WriteString(w, reply.Text) // the client may have gone
}

func writeTranscript(w http.ResponseWriter, _ Request, reply Reply) {
	writeJSON(w, http.StatusOK, object{"text": reply.Text})
}
