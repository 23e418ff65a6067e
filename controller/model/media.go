package model

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"

	"github.com/openai/openai-go/v3"
)

// The calls in this file are for the provider OpenAI, and servers that speak its format.

// Draw makes a picture. An empty size leaves that to the model.
func (c Client) Draw(ctx context.Context, prompt, size string) (picture []byte, err error) {
	params := openai.ImageGenerateParams{Model: c.Settings.Model, Prompt: prompt, Size: openai.ImageGenerateParamsSize(size)}
	if !hostedByOpenAI.MatchString(c.Settings.URL) { // OpenAI refuses this field, and others send a link without it
		params.ResponseFormat = openai.ImageGenerateParamsResponseFormatB64JSON
	}
	err = c.attempt(ctx, func(ctx context.Context, x *exchange) error {
		images := openai.NewImageService(x.openAIOptions()...)
		response, err := images.Generate(ctx, params)
		if err != nil {
			return err
		}
		if response != nil && len(response.Data) > 0 {
			picture, err = base64.StdEncoding.DecodeString(response.Data[0].B64JSON)
		}
		if _, format := pictureIn(picture); err != nil || format == "" {
			return lasting{errors.New("its reply holds no picture")}
		}
		return nil
	})
	return picture, err
}

// Speak reads text aloud, in a format such as mp3 or wav.
func (c Client) Speak(ctx context.Context, text, voice, format string) (sound []byte, err error) {
	err = c.attempt(ctx, func(ctx context.Context, x *exchange) error {
		speech := openai.NewAudioSpeechService(x.openAIOptions()...)
		response, err := speech.New(ctx, openai.AudioSpeechNewParams{
			Model: c.Settings.Model, Input: text, ResponseFormat: openai.AudioSpeechNewParamsResponseFormat(format),
			Voice: openai.AudioSpeechNewParamsVoiceUnion{OfString: openai.String(voice)},
		})
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if sound, err = io.ReadAll(response.Body); err == nil && len(sound) == 0 {
			return lasting{errors.New("its reply holds no sound")}
		}
		return err
	})
	return sound, err
}

// Transcribe returns the words of a recording. The ending of its name tells the provider its format.
func (c Client) Transcribe(ctx context.Context, name string, recording []byte) (text string, err error) {
	err = c.attempt(ctx, func(ctx context.Context, x *exchange) error {
		transcriptions := openai.NewAudioTranscriptionService(x.openAIOptions()...)
		response, err := transcriptions.New(ctx, openai.AudioTranscriptionNewParams{
			Model: c.Settings.Model, File: openai.File(bytes.NewReader(recording), name, http.DetectContentType(recording)),
		})
		if err != nil {
			return err
		}
		if response == nil || !response.JSON.Text.Valid() {
			return lasting{errors.New("its reply holds no transcript")}
		}
		text = response.Text
		return nil
	})
	return text, err
}
