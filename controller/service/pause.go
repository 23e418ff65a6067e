package service

import (
	"context"
	"slices"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/schema"
)

func (s *Service) pauses() []client.Pause {
	return each(s.Gate.Pauses.All(), func(p gate.Pause) client.Pause {
		return client.Pause{Employee: p.Employee, By: p.By, Since: p.Since.Time}
	})
}

// Pause is anyone's, as taking authority away always is.
func (s *Service) Pause(ctx context.Context, who auth.Identity, request client.Pause) ([]client.Pause, error) {
	if err := s.checkPausable(request.Employee); err != nil {
		return nil, err
	}
	err := s.Gate.Pause(ctx, request.Employee, who.Person)
	return s.pauses(), err
}

func (s *Service) checkPausable(name string) (err error) {
	if name != gate.Everyone {
		_, err = s.liveEmployee(name)
	}
	return err
}

// Resume is an owner's.
func (s *Service) Resume(ctx context.Context, who auth.Identity, request client.Pause) ([]client.Pause, error) {
	if err := require(who, schema.RoleOwner, "resume"); err != nil {
		return nil, err
	}
	if s.PauseOf(request.Employee) == nil {
		return s.pauses(), s.checkPausable(request.Employee)
	}
	err := s.Gate.Resume(ctx, request.Employee, who.Person)
	return s.pauses(), err
}

// PauseOf returns the pause on one employee, or on everyone, or nil.
func (s *Service) PauseOf(employee string) *client.Pause {
	pauses := s.pauses()
	if i := slices.IndexFunc(pauses, func(p client.Pause) bool { return p.Employee == employee }); i >= 0 {
		return &pauses[i]
	}
	return nil
}
