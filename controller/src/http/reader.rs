//! A person, or a program of theirs, who reads the fleet's state.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use super::{App, Bearer, Refusal};
use crate::auth::{Denial, Right};

/// A caller whose token is good, and no agent's. Ask [`Reader::may_see`] before showing them anything.
pub struct Reader {
    /// As proven: a Kubernetes user name, or `admin-token`.
    pub user: String,
    token: String,
    app: Arc<App>,
}

impl Reader {
    /// Refuses unless the reader may see this namespace, or without one, all of them.
    pub async fn may_see(&self, namespace: Option<&str>) -> Result<(), Refusal> {
        match self.app.authority.require(&self.token, Right::READ, namespace).await {
            Err(Denial::Forbidden(reason)) if namespace.is_none() => {
                let names = Vec::from_iter(self.namespaces().await?.into_iter().flatten().take(10)).join(", ");
                Err(Denial::Forbidden(format!("{reason}; name one, such as {names}")).into())
            }
            outcome => Ok(outcome?),
        }
    }

    /// Without a namespace, the right must hold across the cluster.
    pub async fn require(&self, right: Right, namespace: Option<&str>) -> Result<(), Refusal> {
        Ok(self.app.authority.require(&self.token, right, namespace).await?)
    }

    /// Those that the reader may see, or `None` for all.
    pub async fn namespaces(&self) -> Result<Option<BTreeSet<String>>, Refusal> {
        Ok(self.app.authority.readable(&self.token).await?)
    }
}

impl FromRequestParts<Arc<App>> for Reader {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Reader, Refusal> {
        let Bearer(token) = Bearer::from_request_parts(request, app).await?;
        Ok(Reader { user: app.authority.reader(&token).await?, token, app: app.clone() })
    }
}
