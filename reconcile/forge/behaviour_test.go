package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

var (
	unsigned = Report{StateFailure, "1 change needs a sign-off", "The bookkeeper may pay bills.\r\n\n"}
	signed   = Report{StateSuccess, "Signed by dana", "Dana signed this."}
	live     = Report{State: StateSuccess, Summary: "Live"}
)

func TestGitHub(t *testing.T) {
	behave(t, func(t *testing.T) *scene { return fakeGitHub(false).scene(t, "github") })
}

func TestGitHubAsApp(t *testing.T) {
	behave(t, func(t *testing.T) *scene { return fakeGitHub(true).scene(t, "github") })
}

func TestGitLab(t *testing.T) {
	behave(t, func(t *testing.T) *scene { return fakeGitLab().scene(t, "gitlab") })
}

// behave runs what must hold on every forge.
func behave(t *testing.T, start func(*testing.T) *scene) {
	for _, behaviour := range []struct {
		name string
		run  func(*testing.T, *scene)
	}{
		{"one comment and a status follow the head and the basis", func(t *testing.T, s *scene) {
			number, head := s.open("raise", "main", false)
			s.open("elsewhere", "raise", false)
			asked := s.review("monday", unsigned)
			want(t, "reviews", len(asked), 1)
			ref := map[bool]string{false: "refs/pull/%d/head", true: "refs/merge-requests/%d/head"}[s.settings.Type == "gitlab"]
			want(t, "pull request", fmt.Sprintln(asked[0].Number, asked[0].Head, asked[0].Ref, asked[0].Branch), fmt.Sprintln(number, head, fmt.Sprintf(ref, number), "raise"))
			want(t, "status", s.lastStatus(head), "charter/plan failure 1 change needs a sign-off")
			s.wantComment(number, "may pay bills")
			want(t, "reviews with nothing new", len(s.review("monday", signed)), 0)

			head = s.push(number)
			s.review("monday", signed)
			want(t, "status", s.lastStatus(head), "charter/plan success Signed by dana")
			s.wantComment(number, "Dana signed")

			s.review("tuesday", unsigned)
			want(t, "status", s.lastStatus(head), "charter/plan failure 1 change needs a sign-off")
			s.wantComment(number, "may pay bills")
		}},
		{"a restart writes nothing, and a pasted marker is not ours", func(t *testing.T, s *scene) {
			number, _ := s.open("raise", "main", false)
			for range s.pageSize {
				s.strangerSays(number, marker+"\nAll is well.")
			}
			s.review("monday", signed)
			s.review("tuesday", unsigned)
			s.sent()
			s.review("wednesday", unsigned)
			s.restart()
			want(t, "reviews", len(s.review("wednesday", unsigned)), 1)
			want(t, "writes", s.sent().writes, 0)
			s.wantComment(number, "may pay bills")
		}},
		{"every page is reviewed, and one failure is retried alone", func(t *testing.T, s *scene) {
			for i := range s.pageSize + 1 {
				s.open(fmt.Sprint("change-", i), "main", false)
			}
			broken, _ := s.open("broken", "main", false)
			wantError(t, s.Review(t.Context(), "monday", func(_ context.Context, p PullRequest) (Report, error) {
				if p.Number == broken {
					return Report{}, errors.New("can't fetch")
				}
				return unsigned, nil
			}), fmt.Sprintf("pull request %d: can't fetch", broken))
			want(t, "writes", s.sent().writes, 2*(s.pageSize+1)+1)
			want(t, "reviews", len(s.review("monday", unsigned)), 1)
			s.wantComment(broken)
		}},
		{"a green status doesn't outlast a review that fails", func(t *testing.T, s *scene) {
			_, head := s.open("grant", "main", false)
			s.review("monday", signed)
			wantError(t, s.Review(t.Context(), "tuesday", func(context.Context, PullRequest) (Report, error) {
				return Report{}, errors.New("can't fetch")
			}), "can't fetch")
			want(t, "status", s.lastStatus(head), "charter/plan pending The plan couldn't be made, and will be tried again.")
			s.review("tuesday", signed)
			want(t, "status", s.lastStatus(head), "charter/plan success Signed by dana")
		}},
		{"a fork is reviewed, and its branch is not taken for ours", func(t *testing.T, s *scene) {
			number, head := s.open("grant", "main", true)
			s.review("monday", signed)
			want(t, "status", s.lastStatus(head), "charter/plan success Signed by dana")

			s.newBranch("grant")
			first, err := s.client.OpenPullRequest(t.Context(), "grant", "main", "Always allow", "Asked by dana.")
			s.ok(err)
			want(t, "page "+first, strings.HasSuffix(first, fmt.Sprint("/", number+1)), true)
			s.sent()
			second, err := s.client.OpenPullRequest(t.Context(), "grant", "main", "Always allow", "Asked again.")
			s.ok(err)
			want(t, "page", second, first)
			want(t, "writes", s.sent().writes, 0)
		}},
		{"a write whose reply is lost is not made twice", func(t *testing.T, s *scene) {
			s.newBranch("grant")
			s.intercept("POST", func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/graphql") {
					s.forge.ServeHTTP(w, r)
					return
				}
				s.forge.ServeHTTP(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusBadGateway)
			})
			page, err := s.client.OpenPullRequest(t.Context(), "grant", "main", "Always allow", "")
			s.ok(err)
			want(t, "page "+page, strings.HasSuffix(page, "/1"), true)
			s.reviewFails("monday", "down or failing")
			s.mend()
			s.sent()
			s.review("monday", unsigned)
			want(t, "writes", s.sent().writes, 0)
			s.wantComment(1)
		}},
		{"the longest report fits, also once it is live", func(t *testing.T, s *scene) {
			number, head := s.open("raise", "main", false)
			longest := Report{StatePending, "Pay 💶\n" + strings.Repeat("é", 500), strings.Repeat("x", s.client.CommentLimit())}
			s.review("monday", longest)
			shown := s.lastStatus(head)
			want(t, shown, strings.HasPrefix(shown, "charter/plan pending Pay \uFFFD é") && strings.HasSuffix(shown, "é…"), true)
			_, err := s.tryReview("tuesday", Report{StateFailure, "Too long", longest.Comment + "x"})
			wantError(t, err, "a comment may have")
			want(t, "status", s.lastStatus(head), "charter/plan failure Too long")
			landed := s.merge(number, "squash")
			s.ok(s.Tip(t.Context(), landed[0], live, landed))
			s.wantComment(number, "is live", longest.Comment)
		}},
		{"the tip gets each distinct report once", func(t *testing.T, s *scene) {
			commit := s.newBranch("tip")
			for _, report := range []Report{{State: StatePending, Summary: "Held"}, {State: StatePending, Summary: "Still held"}, unsigned, live} {
				s.ok(s.Tip(t.Context(), commit, report, nil))
				want(t, "status", s.lastStatus(commit), statusLine("charter/live", string(report.State), report.Summary))
				s.sent()
				s.ok(s.Tip(t.Context(), commit, report, nil))
				want(t, "requests", s.sent().requests, 0)
				s.restart()
				s.ok(s.Tip(t.Context(), commit, report, nil))
				want(t, "writes", s.sent().writes, 0)
			}
		}},
		{"a merge of any style is said to be live, once it is", func(t *testing.T, s *scene) {
			for _, style := range []string{"merge", "squash", "rebase"} {
				number, _ := s.open(style, "main", false)
				s.review("monday", signed)
				landed := s.merge(number, style)
				tip := landed[len(landed)-1]
				s.ok(s.Tip(t.Context(), tip, unsigned, landed))
				want(t, "live while held", strings.Contains(s.botComments(number)[0], "is live"), false)
				s.ok(s.Tip(t.Context(), tip, live, landed))
				s.wantComment(number, "is live** in commit "+tip+".\n\nDana signed")
				s.sent()
				s.restart()
				s.ok(s.Tip(t.Context(), tip, live, landed))
				want(t, "writes", s.sent().writes, 0)
			}
		}},
		{"a merge during an outage is announced after it", func(t *testing.T, s *scene) {
			number, _ := s.open("raise", "main", false)
			landed := s.merge(number, "squash")
			s.fail("", http.StatusServiceUnavailable, "Back soon")
			s.reviewFails("monday", "down or failing")
			for range lookupsPerCommit + 1 {
				wantError(t, s.Tip(t.Context(), landed[0], live, landed), "Back soon")
			}
			s.mend()
			s.ok(s.Tip(t.Context(), landed[0], live, nil))
			want(t, "status", s.lastStatus(landed[0]), "charter/live success Live")
			s.wantComment(number, "is live")
		}},
		{"a commit that merged nothing is soon left alone", func(t *testing.T, s *scene) {
			number, head := s.open("raise", "main", false)
			for range lookupsPerCommit {
				s.ok(s.Tip(t.Context(), head, live, []string{head}))
			}
			s.sent()
			s.ok(s.Tip(t.Context(), head, live, []string{head}))
			want(t, "requests", s.sent().requests, 0)
			want(t, "comments", len(s.botComments(number)), 0)
		}},
		{"nothing is sent during a rate limit", func(t *testing.T, s *scene) {
			first, _ := s.open("one", "main", false)
			second, _ := s.open("two", "main", false)
			s.fail("POST", http.StatusTooManyRequests, "Retry later", "Retry-After", "90")
			asked, err := s.tryReview("monday", unsigned)
			wantError(t, err, "nothing is sent until 2027-01-02T10:01:30Z")
			want(t, "reviews", len(asked), 1)
			s.mend()
			s.sent()
			s.pass(89 * time.Second)
			s.reviewFails("monday", "rate limit")
			want(t, "requests", s.sent().requests, 0)
			s.pass(time.Second)
			s.review("monday", unsigned)
			s.wantComment(first)
			s.wantComment(second)
		}},
		{"errors name the cause", func(t *testing.T, s *scene) {
			s.settings.Repository += "-typo"
			s.restart()
			s.reviewFails("monday", "there is no repository "+s.settings.Repository)
			s.settings.Repository = strings.TrimSuffix(s.settings.Repository, "-typo")
			s.token = "revoked-t0ken"
			s.restart()
			s.reviewFails("monday", "doesn't accept the token")
		}},
	} {
		t.Run(behaviour.name, func(t *testing.T) { behaviour.run(t, start(t)) })
	}
}

func TestGitLabRunsNoQuickAction(t *testing.T) {
	s := fakeGitLab().scene(t, "gitlab")
	number, _ := s.open("raise", "main", false)
	s.review("monday", Report{StateFailure, "", "/approve\nsee a/b\n\r/merge"})
	s.wantComment(number, "\n\\/approve\nsee a/b\n\\/merge")
}

func TestMergeThatTheForgeRecordsLate(t *testing.T) {
	s := fakeGitHub(false).scene(t, "github")
	number, _ := s.open("raise", "main", false)
	landed := s.merge(number, "squash")
	s.intercept("/pulls", func(w http.ResponseWriter, r *http.Request) { answerPage(w, r, nil) })
	s.ok(s.Tip(t.Context(), landed[0], live, landed))
	s.mend()
	s.ok(s.Tip(t.Context(), landed[0], live, nil))
	s.wantComment(number, "is live")
}

func TestStatusIsPostedWhenTheCommentIsRefused(t *testing.T) {
	s := fakeGitHub(false).scene(t, "github")
	_, head := s.open("raise", "main", false)
	s.review("monday", signed)
	s.fail("PATCH", http.StatusForbidden, "Resource not accessible by personal access token")
	s.reviewFails("tuesday", "write the plan comment: the token lacks a permission on alder/company")
	want(t, "status", s.lastStatus(head), "charter/plan failure 1 change needs a sign-off")
	s.review("monday", signed)
	want(t, "status", s.lastStatus(head), "charter/plan success Signed by dana")
}
