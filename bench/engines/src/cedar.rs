//! Cedar. An input is `{resource, context}`.

use anyhow::{Result, bail};
use cedar_policy::{Authorizer, Context, Decision, Entities, EntityUid, PolicySet, Request};
use serde_json::Value;

use crate::Policy;

pub struct Cedar {
    authorizer: Authorizer,
    policies: PolicySet,
    entities: Entities,
}

impl Policy for Cedar {
    type Request = Request;

    fn compile(text: &str) -> Result<Self> {
        Ok(Cedar { authorizer: Authorizer::new(), policies: text.parse()?, entities: Entities::empty() })
    }

    fn request(mut input: Value) -> Result<Request> {
        let resource = EntityUid::from_json(input["resource"].take())?;
        let context = Context::from_json_value(input["context"].take(), None)?;
        Ok(Request::new(r#"Agent::"agent""#.parse()?, r#"Action::"call""#.parse()?, resource, context, None)?)
    }

    fn denies(&mut self, request: &Request) -> Result<bool> {
        let response = self.authorizer.is_authorized(request, &self.policies, &self.entities);
        // Cedar skips a policy that fails, which would hide a wrong translation.
        if let Some(error) = response.diagnostics().errors().next() {
            bail!("{error}");
        }
        Ok(response.decision() == Decision::Deny)
    }
}
