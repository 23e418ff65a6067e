package schema

// The catalog is the one place where an operation gets its mark.
//
//	read      changes nothing
//	change    changes something harmless, or protects and can be undone
//	gated     reaches an outsider, or can't be undone
//	critical  moves money, forms or ends a contract, or changes the company's
//	          own rules or anyone's standing authority
//
// `money` puts an operation under the company's spend bounds. `ability` marks
// a group that is built in. `about` completes "needs …", and `does` completes
// "may … without asking".
catalog: {
	ads: {
		about: "advertising"
		operations: {
			"ad.create": {mark: "critical", money: true, does: "start a paid ad"}
			"ad.pause": {mark: "change", does: "pause an ad"}
			"adgroup.get": {mark: "read", does: "look at an ad group"}
			"adgroup.update": {mark: "critical", money: true, does: "change an ad group and its bids"}
			"audience.list": {mark: "read", does: "list ad audiences"}
			"audience.update": {mark: "gated", does: "change who sees the ads"}
			"budget.update": {mark: "critical", money: true, does: "change an ad budget"}
			"campaign.create": {mark: "critical", money: true, does: "start a paid ad campaign"}
			"campaign.get": {mark: "read", does: "look at an ad campaign"}
			"campaign.list": {mark: "read", does: "list ad campaigns"}
			"campaign.pause": {mark: "change", does: "pause an ad campaign"}
			"campaign.resume": {mark: "critical", money: true, does: "restart spending on an ad campaign"}
			"campaign.update": {mark: "critical", money: true, does: "change an ad campaign and what it spends"}
			"creative.create": {mark: "gated", does: "add words and pictures for an ad"}
			"creative.get": {mark: "read", does: "look at an ad's words and pictures"}
			"creative.list": {mark: "read", does: "list the words and pictures in ads"}
			"creative.pause": {mark: "change", does: "stop showing one version of an ad"}
			"creative.update": {mark: "gated", does: "change an ad's words and pictures"}
			"insights.get": {mark: "read", does: "read reports on ads"}
			"metrics.get": {mark: "read", does: "see how ads perform"}
			"placements.get": {mark: "read", does: "see where ads appear"}
			"policy.status": {mark: "read", does: "check whether an ad was approved"}
			"searchterm.list": {mark: "read", does: "list the searches that showed an ad"}
			"searchterms.get": {mark: "read", does: "read the report on searches that showed an ad"}
		}
	}
	authority: {
		about: "the company's permissions"
		operations: {
			"constitution.show": {mark: "read", does: "read the company's laws"}
			"grant.grant": {mark: "critical", does: "give an employee a standing permission"}
			"grant.list": {mark: "read", does: "list standing permissions"}
			"grant.narrow": {mark: "change", does: "narrow a standing permission"}
			"grant.suspend": {mark: "change", does: "suspend a standing permission"}
			"grant.widen": {mark: "critical", does: "widen a standing permission"}
		}
	}
	billing: {
		about: "customer billing"
		operations: {
			"credit.issue": {mark: "critical", money: true, does: "give a customer a credit"}
			"discount.apply": {mark: "critical", money: true, does: "give a customer a discount"}
			"invoice.adjust": {mark: "critical", money: true, does: "change what a customer is billed"}
			"invoice.create": {mark: "critical", money: true, does: "bill a customer"}
			"paymentmethod.get": {mark: "read", does: "see how a customer pays"}
			"paymentmethod.update-request": {mark: "gated", does: "ask a customer for new payment details"}
			"payout.create": {mark: "critical", money: true, does: "pay money out"}
			"plan.list": {mark: "read", does: "list price plans"}
			"schedule.get": {mark: "read", does: "look at a billing schedule"}
			"schedule.list": {mark: "read", does: "list billing schedules"}
			"schedule.upsert": {mark: "critical", money: true, does: "set when and how much a customer is billed"}
			"subscription.cancel": {mark: "critical", does: "end a customer's subscription"}
			"subscription.get": {mark: "read", does: "look at a subscription"}
			"subscription.list": {mark: "read", does: "list subscriptions"}
			"subscription.pause": {mark: "change", does: "pause a subscription"}
			"subscription.plan-change": {mark: "critical", money: true, does: "move a customer to another plan"}
			"subscription.resume": {mark: "critical", money: true, does: "start charging for a paused subscription again"}
			"subscription.update": {mark: "critical", money: true, does: "change a customer's subscription"}
			"usage.get": {mark: "read", does: "see what a customer has used"}
		}
	}
	calendar: {
		about: "calendars"
		operations: {
			"availability.get": {mark: "read", does: "see when people are free"}
			"event.cancel": {mark: "gated", does: "cancel a meeting and tell its guests"}
			"event.create": {mark: "gated", does: "book a meeting and invite people"}
			"event.get": {mark: "read", does: "look at a meeting"}
			"event.list": {mark: "read", does: "list meetings"}
			"event.update": {mark: "gated", does: "change a meeting and tell its guests"}
		}
	}
	ci: {
		about: "software builds"
		operations: {
			"artifact.get": {mark: "read", does: "download what a build made"}
			"check.disable": {mark: "gated", does: "switch off a check on code"}
			"check.list": {mark: "read", does: "list the checks on code"}
			"check.status": {mark: "read", does: "see whether a check passed"}
			"deploy.rollback": {mark: "change", does: "roll back a deployment"}
			"deploy.start": {mark: "gated", does: "deploy software"}
			"deploy.status": {mark: "read", does: "see how a deployment is going"}
			"environment.list": {mark: "read", does: "list the places that software is deployed to"}
			"run.cancel": {mark: "change", does: "cancel a build"}
			"run.get": {mark: "read", does: "look at a build"}
			"run.history": {mark: "read", does: "see how past builds went"}
			"run.list": {mark: "read", does: "list builds"}
			"run.logs": {mark: "read", does: "read a build's logs"}
			"run.start": {mark: "change", does: "start a build"}
		}
	}
	cms: {
		about: "the website"
		operations: {
			"form.list": {mark: "read", does: "list the website's forms"}
			"form.map": {mark: "gated", does: "change where a form's answers go"}
			"form.test": {mark: "change", does: "send a test entry through a form"}
			"link.check": {mark: "read", does: "check the website for broken links"}
			"page.get": {mark: "read", does: "read a page of the website"}
			"page.list": {mark: "read", does: "list the website's pages"}
			"page.preview": {mark: "read", does: "preview a page"}
			"page.update": {mark: "gated", does: "change a page of the website"}
			"post.create": {mark: "gated", does: "publish a post on the website"}
			"post.get": {mark: "read", does: "read a post on the website"}
			"post.list": {mark: "read", does: "list the website's posts"}
			"post.update": {mark: "gated", does: "change a post on the website"}
		}
	}
	crm: {
		about: "customer records"
		operations: {
			"account.get": {mark: "read", does: "look at a customer's record"}
			"account.list": {mark: "read", does: "list customer records"}
			"account.update": {mark: "gated", does: "change a customer's record"}
			"activity.log": {mark: "change", does: "note a call or meeting on a customer's record"}
			"campaign.get": {mark: "read", does: "look at a sales campaign"}
			"campaign.list": {mark: "read", does: "list sales campaigns"}
			"contact.find": {mark: "read", does: "find a customer contact"}
			"contact.upsert": {mark: "gated", does: "add or change a customer contact"}
			"lead.get": {mark: "read", does: "look at a lead"}
			"lead.routing-state": {mark: "read", does: "see who a lead is going to"}
			"lead.search": {mark: "read", does: "search leads"}
			"lead.upsert": {mark: "gated", does: "add or change a lead"}
			"message.send": {mark: "gated", does: "send a message to a customer or lead"}
			"opportunity.create": {mark: "gated", does: "add a possible sale"}
			"opportunity.get": {mark: "read", does: "look at a possible sale"}
			"opportunity.history": {mark: "read", does: "read the history of a possible sale"}
			"opportunity.list": {mark: "read", does: "list possible sales"}
			"opportunity.search": {mark: "read", does: "search possible sales"}
			"opportunity.status": {mark: "gated", does: "mark a sale as won, lost or open"}
			"opportunity.update": {mark: "gated", does: "change a possible sale"}
			"owner.assign": {mark: "change", does: "assign a customer to a salesperson"}
			"owner.availability": {mark: "read", does: "see which salespeople are free"}
			"pipeline.get": {mark: "read", does: "look at the sales pipeline"}
			"quota.list": {mark: "read", does: "list sales targets"}
			"record.merge": {mark: "gated", does: "merge two customer records for good"}
			"sequence.due": {mark: "read", does: "see which follow-ups are due"}
			"sequence.enrol": {mark: "gated", does: "start a series of messages to someone"}
			"sequence.halt": {mark: "change", does: "stop a series of messages"}
			"stage.list": {mark: "read", does: "list the stages of a sale"}
			"suppression.add": {mark: "change", does: "put someone on the do-not-contact list"}
			"suppression.get": {mark: "read", does: "check the do-not-contact list"}
			"territory.list": {mark: "read", does: "list sales territories"}
		}
	}
	deals: {
		about: "acquisition deals"
		operations: {
			"diligence.open": {mark: "gated", does: "open due diligence on a company"}
			"finding.upsert": {mark: "gated", does: "record or change a due diligence finding"}
			"pipeline.get": {mark: "read", does: "look at the deals in progress"}
			"request.list": {mark: "read", does: "list requests for documents"}
			"request.send": {mark: "gated", does: "ask the other side of a deal for documents"}
			"target.get": {mark: "read", does: "look at a company that might be bought"}
			"target.upsert": {mark: "gated", does: "add or change a company that might be bought"}
		}
	}
	deploy: {
		about: "software releases"
		operations: {
			"flag.set": {mark: "gated", does: "switch a feature on or off for users"}
			"release.status": {mark: "read", does: "see how a release is going"}
			"rollback.execute": {mark: "change", does: "roll back a release"}
			"rollout.advance": {mark: "gated", does: "give a release to more users"}
			"rollout.get": {mark: "read", does: "see how far a release has spread"}
			"rollout.pause": {mark: "change", does: "pause the spread of a release"}
			"rollout.resume": {mark: "gated", does: "resume the spread of a release"}
			"rollout.start": {mark: "gated", does: "start giving a release to users"}
		}
	}
	drive: {
		about: "the shared drive"
		operations: {
			"file.delete": {mark: "gated", does: "delete a file from the drive"}
			"file.get": {mark: "read", does: "read a file on the drive"}
			"file.list": {mark: "read", does: "list files on the drive"}
			"file.move": {mark: "gated", does: "move a file on the drive, which can change who sees it"}
			"file.put": {mark: "gated", does: "add or overwrite a file on the drive"}
			"file.search": {mark: "read", does: "search the drive"}
			"file.share": {mark: "gated", does: "share a file with someone"}
			"folder.create": {mark: "gated", does: "add a folder to the drive"}
			"folder.list": {mark: "read", does: "list folders on the drive"}
		}
	}
	"email-marketing": {
		about: "mailing lists"
		operations: {
			"campaign.abort": {mark: "change", does: "stop a mailing"}
			"campaign.create": {mark: "change", does: "set up a mailing, unsent"}
			"campaign.draft": {mark: "change", does: "draft a mailing"}
			"campaign.get": {mark: "read", does: "look at a mailing"}
			"campaign.schedule": {mark: "gated", does: "schedule a mailing to go out"}
			"campaign.send": {mark: "gated", does: "send a mailing"}
			"campaign.stats": {mark: "read", does: "see how a mailing did"}
			"campaign.status": {mark: "read", does: "see whether a mailing has gone out"}
			"campaign.test": {mark: "gated", does: "try versions of a mailing on subscribers"}
			"campaign.test-send": {mark: "gated", does: "send a test copy of a mailing to any address"}
			"campaign.update": {mark: "gated", does: "change a mailing, even one that is scheduled"}
			"contact.activity": {mark: "read", does: "see what a subscriber opened and clicked"}
			"engagement.cohorts": {mark: "read", does: "see which groups of subscribers respond"}
			"journey.enrol": {mark: "gated", does: "start a series of mailings to someone"}
			"journey.exit": {mark: "change", does: "take someone out of a series of mailings"}
			"journey.get": {mark: "read", does: "look at a series of mailings"}
			"journey.upsert": {mark: "gated", does: "add or change a series of mailings"}
			"list.hygiene": {mark: "change", does: "set aside dead addresses on a mailing list"}
			"list.stats": {mark: "read", does: "see the figures for a mailing list"}
			"segment.get": {mark: "read", does: "look at a group of subscribers"}
			"suppression.add": {mark: "change", does: "put someone on the do-not-mail list"}
			"suppression.get": {mark: "read", does: "check the do-not-mail list"}
			"unsubscribe.verify": {mark: "read", does: "check that an unsubscribe took effect"}
		}
	}
	esign: {
		about: "electronic signatures"
		operations: {
			"document.engagement": {mark: "read", does: "see who has opened a contract"}
			"document.get": {mark: "read", does: "read a contract"}
			"document.list": {mark: "read", does: "list contracts"}
			"document.send": {mark: "critical", does: "send a contract for signature"}
			"document.status": {mark: "read", does: "see who has signed a contract"}
			"document.void": {mark: "critical", does: "void a contract that was sent for signature"}
		}
	}
	helpdesk: {
		about: "the help desk"
		operations: {
			"agent.list": {mark: "read", does: "list support staff"}
			"macro.list": {mark: "read", does: "list saved replies"}
			"macro.upsert": {mark: "gated", does: "add or change a saved reply"}
			"sla.get": {mark: "read", does: "see the promised response times"}
			"ticket.assign": {mark: "change", does: "assign a ticket"}
			"ticket.close": {mark: "gated", does: "close a customer's ticket"}
			"ticket.get": {mark: "read", does: "read a ticket"}
			"ticket.merge": {mark: "gated", does: "merge two tickets for good"}
			"ticket.note": {mark: "change", does: "add a private note to a ticket"}
			"ticket.reply": {mark: "gated", does: "reply to a customer's ticket"}
			"ticket.search": {mark: "read", does: "search tickets"}
			"ticket.update": {mark: "gated", does: "change a customer's ticket"}
		}
	}
	incidents: {
		about: "incident response"
		operations: {
			"incident.close": {mark: "gated", does: "declare an incident over"}
			"incident.get": {mark: "read", does: "look at an incident"}
			"incident.list": {mark: "read", does: "list incidents"}
			"incident.open": {mark: "gated", does: "declare an incident and page people"}
			"incident.update": {mark: "gated", does: "post an update on an incident"}
			"runbook.get": {mark: "read", does: "read the instructions for an incident"}
		}
	}
	kb: {
		about: "the knowledge base"
		operations: {
			"article.archive": {mark: "gated", does: "take down a help article"}
			"article.create": {mark: "gated", does: "publish a help article"}
			"article.get": {mark: "read", does: "read a help article"}
			"article.list": {mark: "read", does: "list help articles"}
			"article.review-state": {mark: "read", does: "see whether a help article is due for review"}
			"article.search": {mark: "read", does: "search help articles"}
			"article.stats": {mark: "read", does: "see how a help article is rated"}
			"article.update": {mark: "gated", does: "change a help article"}
			"article.usage": {mark: "read", does: "see how often a help article is used"}
			"search.stats": {mark: "read", does: "see what people search the help for"}
		}
	}
	layers: {
		about: "the company's rules and standards"
		operations: {
			"company.read": {mark: "read", does: "read the company's rules and standards"}
			"company.remove": {mark: "critical", does: "remove a company rule or standard"}
			"company.write": {mark: "critical", does: "write a company rule or standard"}
			"franchise.remove": {mark: "critical", does: "remove a franchise rule or standard"}
			"franchise.write": {mark: "critical", does: "write a franchise rule or standard"}
			"industry.remove": {mark: "critical", does: "remove an industry rule or standard"}
			"industry.write": {mark: "critical", does: "write an industry rule or standard"}
		}
	}
	ledger: {
		about: "the books"
		operations: {
			"account.list": {mark: "read", does: "list the accounts in the books"}
			"aging.payable": {mark: "read", does: "see what the company owes, by age"}
			"aging.receivable": {mark: "read", does: "see what customers owe, by age"}
			"balance.get": {mark: "read", does: "see an account's balance"}
			"bankaccount.list": {mark: "read", does: "list bank accounts"}
			"banktransaction.search": {mark: "read", does: "search bank transactions"}
			"bill.create": {mark: "gated", does: "record a bill"}
			"bill.search": {mark: "read", does: "search bills"}
			"billpayment.create": {mark: "critical", money: true, does: "pay a bill"}
			"budget.get": {mark: "read", does: "read a budget"}
			"budget.upsert": {mark: "gated", does: "set or change a budget"}
			"card.limit.set": {mark: "critical", does: "change a company card's spending limit"}
			"card.list": {mark: "read", does: "list company cards"}
			"card.statement.get": {mark: "read", does: "read a card statement"}
			"creditmemo.create": {mark: "critical", money: true, does: "credit a customer's account"}
			"customer.create": {mark: "gated", does: "add a customer to the books"}
			"customer.credit_limit.set": {mark: "critical", does: "change how much a customer may owe"}
			"customer.find": {mark: "read", does: "find a customer in the books"}
			"customer.hold.set": {mark: "gated", does: "put a customer on credit hold, or lift it"}
			"customer.list": {mark: "read", does: "list the customers in the books"}
			"customer.payment_history": {mark: "read", does: "see how a customer has paid"}
			"deposit.record": {mark: "gated", does: "record a deposit"}
			"document.attach": {mark: "gated", does: "attach a document to an entry in the books"}
			"draw.request": {mark: "critical", money: true, does: "draw money on a loan or credit line"}
			"estimate.get": {mark: "read", does: "read an estimate"}
			"estimate.list": {mark: "read", does: "list estimates"}
			"expense.record": {mark: "gated", does: "record an expense"}
			"expense.update": {mark: "gated", does: "change a recorded expense"}
			"feed.status": {mark: "read", does: "check the feed from the bank"}
			"fixedasset.create": {mark: "gated", does: "record an asset"}
			"fixedasset.dispose": {mark: "critical", does: "write an asset out of the books"}
			"fixedasset.get": {mark: "read", does: "look at an asset"}
			"fixedasset.list": {mark: "read", does: "list assets"}
			"invoice.create": {mark: "gated", does: "record an invoice, unsent"}
			"invoice.get": {mark: "read", does: "read an invoice"}
			"invoice.search": {mark: "read", does: "search invoices"}
			"invoice.send": {mark: "critical", money: true, does: "send a customer an invoice"}
			"invoice.update": {mark: "gated", does: "change a recorded invoice"}
			"invoice.void": {mark: "critical", money: true, does: "void an invoice and give up the amount owed"}
			"item.list": {mark: "read", does: "list products and services"}
			"journalentry.create": {mark: "gated", does: "post a journal entry"}
			"journalentry.get": {mark: "read", does: "read a journal entry"}
			"journalentry.list": {mark: "read", does: "list journal entries"}
			"note.add": {mark: "change", does: "add a note in the books"}
			"payment.apply": {mark: "critical", money: true, does: "apply a payment to an invoice"}
			"payment.search": {mark: "read", does: "search payments"}
			"period.lock": {mark: "gated", does: "close a period in the books"}
			"period.status": {mark: "read", does: "see whether a period is closed"}
			"purchaseorder.get": {mark: "read", does: "read a purchase order"}
			"reconciliation.complete": {mark: "gated", does: "sign off a bank reconciliation"}
			"reconciliation.get": {mark: "read", does: "read a bank reconciliation"}
			"refund.create": {mark: "critical", money: true, does: "refund a customer"}
			"report.balancesheet": {mark: "read", does: "read the balance sheet"}
			"report.get": {mark: "read", does: "read a financial report"}
			"report.pl": {mark: "read", does: "read the profit and loss report"}
			"salestax.summary": {mark: "read", does: "see the sales tax that is due"}
			"spend.bycategory": {mark: "read", does: "see spending by category"}
			"statement.get": {mark: "read", does: "read a statement"}
			"transaction.categorize": {mark: "change", does: "put a transaction in a category"}
			"transaction.get": {mark: "read", does: "look at a transaction"}
			"transaction.list": {mark: "read", does: "list transactions"}
			"transaction.search": {mark: "read", does: "search transactions"}
			"transfer.create": {mark: "critical", money: true, does: "transfer money between accounts"}
			"transfer.status": {mark: "read", does: "see whether a transfer went through"}
			"trialbalance.get": {mark: "read", does: "read the trial balance"}
			"vendor.find": {mark: "read", does: "find a supplier"}
			"vendor.get": {mark: "read", does: "look at a supplier"}
			"vendor.list": {mark: "read", does: "list suppliers"}
		}
	}
	mail: {
		about: "mail"
		operations: {
			"inbox.read": {mark: "read", does: "read the inbox"}
			"inbox.search": {mark: "read", does: "search the inbox"}
			"message.send": {mark: "gated", does: "send mail"}
		}
	}
	monitoring: {
		about: "system monitoring"
		operations: {
			"alert.get": {mark: "read", does: "look at an alert"}
			"alert.list": {mark: "read", does: "list alerts"}
			"alert.silence": {mark: "gated", does: "silence an alert"}
			"dashboard.get": {mark: "read", does: "read a dashboard"}
			"host.list": {mark: "read", does: "list servers"}
			"metric.get": {mark: "read", does: "read a measurement"}
			"metric.query": {mark: "read", does: "search measurements"}
			"metric.series": {mark: "read", does: "read a measurement over time"}
			"patch.list": {mark: "read", does: "list the updates that servers need"}
			"service.list": {mark: "read", does: "list monitored services"}
			"slo.get": {mark: "read", does: "see whether a service meets its target"}
		}
	}
	payments: {
		about: "payments"
		operations: {
			"charge.get": {mark: "read", does: "look at a charge"}
			"charge.list": {mark: "read", does: "list charges"}
			"dispute.accept": {mark: "critical", money: true, does: "give up a disputed payment"}
			"dispute.get": {mark: "read", does: "look at a disputed payment"}
			"dispute.list": {mark: "read", does: "list disputed payments"}
			"dispute.respond": {mark: "gated", does: "send the bank evidence on a disputed payment"}
			"disputestats.get": {mark: "read", does: "see how often payments are disputed"}
			"link.create": {mark: "critical", money: true, does: "make a link that takes a customer's payment"}
			"payout.get": {mark: "read", does: "look at a payout"}
			"payout.list": {mark: "read", does: "list payouts"}
			"payout.release": {mark: "critical", money: true, does: "release a payout"}
			"refund.create": {mark: "critical", money: true, does: "refund a payment"}
			"transaction.get": {mark: "read", does: "look at a payment"}
			"transaction.search": {mark: "read", does: "search payments"}
		}
	}
	projects: {
		about: "client projects"
		operations: {
			"assignment.create": {mark: "gated", does: "assign someone to a project"}
			"assignment.list": {mark: "read", does: "see who works on which project"}
			"deliverable.get": {mark: "read", does: "look at a deliverable"}
			"deliverable.list": {mark: "read", does: "list deliverables"}
			"engagement.get": {mark: "read", does: "look at a client project"}
			"engagement.list": {mark: "read", does: "list client projects"}
			"engagement.update": {mark: "gated", does: "change a client project"}
			"scope.create": {mark: "gated", does: "write a project's scope of work"}
			"scope.get": {mark: "read", does: "read a project's scope of work"}
			"scope.list": {mark: "read", does: "list scopes of work"}
			"scope.update": {mark: "gated", does: "change a project's scope of work"}
			"task.list": {mark: "read", does: "list a project's tasks"}
		}
	}
	repo: {
		about: "source code"
		operations: {
			"advisory.list": {mark: "read", does: "list security warnings about the code"}
			"branch.create": {mark: "change", does: "start a branch of the code"}
			"branch.delete": {mark: "gated", does: "delete a branch of the code"}
			"branch.get": {mark: "read", does: "look at a branch of the code"}
			"branch.list": {mark: "read", does: "list branches of the code"}
			"branch.update": {mark: "change", does: "add work to a branch of the code"}
			"change.approve": {mark: "gated", does: "approve a change to the code"}
			"change.close": {mark: "gated", does: "close a proposed change to the code"}
			"change.comment": {mark: "gated", does: "comment on a change to the code"}
			"change.diff": {mark: "read", does: "read the lines that a change alters"}
			"change.get": {mark: "read", does: "look at a change to the code"}
			"change.list": {mark: "read", does: "list changes to the code"}
			"change.merge": {mark: "gated", does: "merge a change into the code"}
			"change.open": {mark: "gated", does: "propose a change to the code"}
			"change.update": {mark: "gated", does: "revise a proposed change to the code"}
			"commit.get": {mark: "read", does: "read a commit"}
			"commit.list": {mark: "read", does: "list commits"}
			"dependency.list": {mark: "read", does: "list the libraries that the code uses"}
			"file.read": {mark: "read", does: "read a file of code"}
			"file.write": {mark: "change", does: "write a file of code on a branch"}
			"pullrequest.get": {mark: "read", does: "read a pull request"}
			"pullrequest.list": {mark: "read", does: "list pull requests"}
			"release.list": {mark: "read", does: "list releases"}
			"release.publish": {mark: "gated", does: "publish a release"}
			"tag.create": {mark: "gated", does: "tag a version of the code"}
			"tag.get": {mark: "read", does: "look at a tagged version"}
		}
	}
	reviews: {
		about: "customer reviews"
		operations: {
			"request.send": {mark: "gated", does: "ask a customer for a review"}
			"review.get": {mark: "read", does: "read a review"}
			"review.report": {mark: "gated", does: "report a review to the site that shows it"}
			"review.respond": {mark: "gated", does: "answer a review in public"}
			"review.search": {mark: "read", does: "search reviews"}
			"summary.get": {mark: "read", does: "see the overall ratings"}
		}
	}
	sms: {
		about: "text messages"
		operations: {
			"message.send": {mark: "gated", does: "send a text message"}
		}
	}
	social: {
		about: "social media"
		operations: {
			"comment.reply": {mark: "gated", does: "answer a comment in public"}
			"engagement.get": {mark: "read", does: "see how posts perform"}
			"inbox.get": {mark: "read", does: "read messages and mentions"}
			"message.send": {mark: "gated", does: "send a direct message"}
			"post.cancel": {mark: "change", does: "cancel a scheduled post"}
			"post.publish": {mark: "gated", does: "publish a post"}
			"post.schedule": {mark: "gated", does: "schedule a post to be published"}
			"queue.get": {mark: "read", does: "see the scheduled posts"}
			"queue.pause": {mark: "change", does: "pause the scheduled posts"}
			"queue.resume": {mark: "gated", does: "let the scheduled posts go out again"}
		}
	}
	telephony: {
		about: "the phones"
		operations: {
			"call.get": {mark: "read", does: "look at a phone call"}
			"call.list": {mark: "read", does: "list phone calls"}
			"call.transfer": {mark: "gated", does: "transfer a caller"}
			"callforward.set": {mark: "gated", does: "change where calls are forwarded"}
			"contact.lookup": {mark: "read", does: "look up a caller"}
			"greeting.update": {mark: "gated", does: "change the greeting that callers hear"}
			"voicemail.get": {mark: "read", does: "listen to a voicemail"}
			"voicemail.list": {mark: "read", does: "list voicemails"}
		}
	}
	timebilling: {
		about: "time sheets"
		operations: {
			"time.list": {mark: "read", does: "read time sheets"}
			"time.writeoff": {mark: "critical", money: true, does: "write off time that could be billed"}
		}
	}
	chat: {
		about:   "its coworkers and its memory"
		ability: true
		operations: {
			"change.propose": {mark: "change", does: "propose a change for an owner to accept"}
			"coworker.message": {mark: "change", does: "message a coworker"}
			"helper.start": {mark: "change", does: "start a helper"}
			"memory.read": {mark: "read", does: "recall what it has remembered"}
			"memory.write": {mark: "change", does: "remember something"}
			"skill.read": {mark: "read", does: "read a skill"}
			"skill.run": {mark: "change", does: "run a skill's own scripts in the sandbox"}
			"team.post": {mark: "change", does: "post to its team"}
			"team.read": {mark: "read", does: "read its team's posts"}
			"tool.find": {mark: "read", does: "look for a tool"}
			"workflow.read": {mark: "read", does: "look at workflows and their runs"}
			"workflow.run": {mark: "change", does: "start a workflow"}
		}
	}
	contacts: {
		about:   "the address book"
		ability: true
		operations: {
			"contact.delete": {mark: "gated", does: "delete someone from the address book"}
			"contact.get": {mark: "read", does: "look at an entry in the address book"}
			"contact.search": {mark: "read", does: "search the address book"}
			"contact.upsert": {mark: "change", does: "add or change an entry in the address book"}
		}
	}
	desktop: {
		about:   "the desktop"
		ability: true
		operations: {
			"keyboard.type": {mark: "gated", does: "type on the desktop"}
			"mouse.click": {mark: "gated", does: "click on the desktop"}
			"screen.capture": {mark: "read", does: "look at the screen"}
			"window.list": {mark: "read", does: "list the open windows"}
		}
	}
	file: {
		about:   "its own files"
		ability: true
		operations: {
			"content.delete": {mark: "gated", does: "delete a file"}
			"content.read": {mark: "read", does: "read a file"}
			"content.search": {mark: "read", does: "search files"}
			"content.write": {mark: "change", does: "write a file"}
			"folder.list": {mark: "read", does: "list a folder"}
		}
	}
	media: {
		about:   "pictures and sound"
		ability: true
		operations: {
			"audio.transcribe": {mark: "read", does: "turn a recording into text"}
			"image.create": {mark: "change", does: "make a picture"}
			"image.read": {mark: "read", does: "look at a picture"}
			"speech.create": {mark: "change", does: "turn text into speech"}
		}
	}
	shell: {
		about:   "a command line"
		ability: true
		operations: {
			"command.run": {mark: "change", does: "run commands in the sandbox"}
		}
	}
	system: {
		about:   "the computer it runs on"
		ability: true
		operations: {
			"info.get": {mark: "read", does: "see facts about the computer"}
			"notification.show": {mark: "change", does: "show a notification on the computer"}
			"time.get": {mark: "read", does: "read the date and time"}
		}
	}
	web: {
		about:   "the web"
		ability: true
		operations: {
			"http.get": {mark: "read", does: "read from a web service"}
			"http.send": {mark: "gated", does: "send data to a web service"}
			"page.fetch": {mark: "read", does: "read a web page"}
			"page.search": {mark: "read", does: "search the web"}
		}
	}
	workflow: {
		about: "its own commands"
		operations: {
			"command.run": {mark: "change", does: "run its own commands in the sandbox"}
		}
	}
}
