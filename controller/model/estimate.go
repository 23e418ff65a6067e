package model

// These err on the high side. English has about four bytes to a token, and JSON about three.
const (
	BytesPerToken  = 3
	tokensPerPart  = 10  // the framing of a message, call, result or tool
	tokensForTools = 400 // the instructions that a provider adds when there are tools
	pixelsPerToken = 700
	minPicture     = 300
	maxPictureCost = 4800 // providers shrink a picture that would cost more
	tokensPerPage  = 3000 // a page is read both as text and as a picture
	bytesPerPage   = 30_000
)

// Estimate guesses how many tokens of input a request is. MaxTokens is no part of it.
func Estimate(request Request) int64 {
	tokens := tokensIn(len(request.System))
	if len(request.Tools) > 0 {
		tokens += tokensForTools
	}
	for _, tool := range request.Tools {
		tokens += tokensIn(len(tool.Name) + len(tool.Description) + len(tool.InputSchema))
	}
	for _, m := range request.Messages {
		tokens += m.Tokens()
	}
	return tokens
}

// Tokens guesses how many tokens the message adds to a request.
func (m Message) Tokens() int64 {
	tokens := tokensIn(len(m.Text)+len(m.Reasoning)) + tokensOf(m.Files)
	for _, call := range m.Calls {
		tokens += tokensIn(len(call.ID) + len(call.Name) + len(call.Args))
	}
	for _, result := range m.Results {
		tokens += tokensIn(len(result.ID)+len(result.Text)) + tokensOf(result.Files)
	}
	return tokens
}

func tokensIn(bytes int) int64 { return tokensPerPart + int64(bytes/BytesPerToken) }

func tokensOf(files []File) (tokens int64) {
	for _, file := range files {
		if file.MediaType != pdf {
			size, _ := pictureIn(file.Content)
			tokens += min(minPicture+int64(size.Width)*int64(size.Height)/pixelsPerToken, maxPictureCost)
			continue
		}
		pages := pagesIn(file.Content)
		if pages == 0 { // a long file is more often a few scans than many pages
			pages = min(1+len(file.Content)/bytesPerPage, 20)
		}
		tokens += int64(pages) * tokensPerPage
	}
	return tokens
}
