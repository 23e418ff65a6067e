package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/schema"
)

// storedLogin is a login on disk. It names its company if `charter login` made it.
type storedLogin struct {
	client.Client
	Company   string `json:"company,omitempty"`
	CompanyID string `json:"company_id,omitempty"`
}

func (l storedLogin) write(path string) error {
	encoded, _ := json.Marshal(l) // strings always encode
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, encoded, 0o600)
}

func readLogin(path string) (l storedLogin, err error) {
	content, err := os.ReadFile(path)
	if err := cmp.Or(err, json.Unmarshal(content, &l)); err != nil {
		return l, fmt.Errorf("the saved login %s can't be read: %w", path, err)
	}
	return l, nil
}

// saveLogin keeps a login as the latest of all, and as its company's.
func saveLogin(login *client.Client, head client.Head) error {
	dir, err := configDir()
	if err != nil {
		return err
	}
	l := storedLogin{*login, head.Company, head.CompanyID}
	return errors.Join(l.write(filepath.Join(dir, "login.json")), l.write(filepath.Join(dir, "companies", schema.DigestOf(l.CompanyID).String()+".json")))
}

// folderLoginFile holds the login that dev or demo made for a company's folder.
func folderLoginFile(folder string) (string, error) {
	dir, err := configDir()
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	return filepath.Join(dir, "folders", schema.DigestOf(folder).String()+".json"), err
}

func saveFolderLogin(folder string, login *client.Client) error {
	path, err := folderLoginFile(folder)
	if err != nil {
		return err
	}
	return storedLogin{Client: *login}.write(path)
}

func forgetFolderLogin(folder string) {
	if path, err := folderLoginFile(folder); err == nil {
		_ = os.Remove(path) // it may never have been saved
	}
}

// findLogin takes the folder's login, or else its company's, or else the latest.
// It never sends a saved token to an address other than the one that it came from.
func findLogin() (storedLogin, error) {
	given := client.Client{URL: strings.TrimSuffix(os.Getenv("CHARTER_URL"), "/"), Token: os.Getenv("CHARTER_TOKEN")}
	if given.URL != "" && given.Token != "" {
		return storedLogin{Client: given}, nil
	}
	root, _ := companyRoot() // outside a company there is only the latest
	ofFolder, _ := folderLoginFile(root)
	dir, _ := configDir()
	latest := filepath.Join(dir, "login.json")
	companies, _ := os.ReadDir(filepath.Join(dir, "companies")) // there may be none
	paths := []string{ofFolder, latest}
	for _, entry := range companies {
		path := filepath.Join(dir, "companies", entry.Name())
		if saved, err := readLogin(path); err == nil && root != "" && mentions(root, saved.CompanyID) {
			paths = slices.Insert(paths, 1, path)
		}
	}
	for _, path := range paths {
		saved, err := readLogin(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil || given.URL == "" || given.URL == saved.URL {
			saved.Token = cmp.Or(given.Token, saved.Token)
			return saved, err
		}
	}
	return storedLogin{}, errors.New("not logged in; run `charter login URL`, or set CHARTER_URL and CHARTER_TOKEN")
}

func savedLogin() (*client.Client, error) {
	saved, err := findLogin()
	return &saved.Client, err
}
