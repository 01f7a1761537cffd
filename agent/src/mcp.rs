//! `gatec mcp`: the [tools](crate::tools) as an MCP server on the standard streams.

use std::io;
use std::sync::Arc;

use gatec_gate::features::Features;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use crate::config::{Options, Setup};
use crate::home::Home;
use crate::policy::Stack;
use crate::scene::{self, Attached};
use crate::tools::clearance::{self, Caller};
use crate::tools::{self, AnyTool, Refusal};
use crate::{hook, printable, session};

/// What `gatec install` calls the server.
pub const NAME: &str = "gatec";

#[derive(Clone)]
pub struct Server {
    pub session: Option<String>,
    /// For a session that no hook has seen.
    pub options: Options,
}

impl Server {
    /// Returns when the input ends.
    pub fn run(self) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        runtime.block_on(async {
            let service = self.serve(rmcp::transport::stdio()).await.map_err(io::Error::other)?;
            service.waiting().await.map(drop).map_err(io::Error::other)
        })
    }

    fn homes(&self) -> Result<Vec<Home>, scene::Error> {
        Ok(scene::homes(Setup::load(&self.options)?.home))
    }

    /// An installed server lists only the tools that are switched on, so that the others cost the model nothing.
    fn offered(&self) -> impl Iterator<Item = &'static dyn AnyTool> {
        let features = || -> Option<Features> {
            self.options.config.as_ref()?;
            if let Some(id) = &self.session
                && let Ok(attached) = Attached::find_in(&self.homes().ok()?, Some(id))
            {
                return Some(attached.scene().features);
            }
            let record = session::record_in(std::env::current_dir().ok()?.to_str()?);
            let stack = Stack::load(&Setup::load(&self.options).ok()?, &self.options, &record.workspace, false);
            Some(stack.map(|stack| Features::of(&stack.layers)).unwrap_or_default())
        };
        let features = features();
        tools::ALL.iter().copied().filter(move |tool| features.is_none_or(|features| tool.is_on(&features)))
    }

    fn call(&self, tool: &dyn AnyTool, input: &Value, hints: &str) -> Result<Value, Refusal> {
        let (homes, name) = (self.homes()?, tool.description().name);
        let workspace = session::record_in(&std::env::current_dir()?.to_string_lossy()).workspace;
        let caller = Caller { session: self.session.as_deref(), workspace: &workspace, hints };
        let cleared = clearance::claim(&homes, (name, input), &caller)?;
        let attached = match &cleared {
            Some((home, note)) => Attached::of(home, &note.harness, &note.session)?,
            None => match Attached::find_in(&homes, caller.session) {
                Err(scene::Error::Unknown(_) | scene::Error::NoneHere(_)) => {
                    let id = self.session.clone().unwrap_or_else(|| format!("mcp-{}", std::process::id()));
                    Attached::begin(&homes[0], &id, &self.options)?
                }
                found => found?,
            },
        };
        if cleared.is_none() {
            hook::stand_in(attached.scene(), name, input)?;
        }
        tool.run(attached.scene(), input)
    }
}

fn listing(tool: &dyn AnyTool) -> rmcp::model::Tool {
    let tools::Description { name, text, mutates } = tool.description();
    let [input, output] = tool.schemas().map(|mut schema| Arc::new(std::mem::take(schema.ensure_object())));
    let annotations = ToolAnnotations::new().read_only(!mutates).open_world(false);
    rmcp::model::Tool::new(name, text, input).with_raw_output_schema(output).with_annotations(annotations)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(NAME, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.offered().map(listing).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool called {}", request.name), None);
        let tool = tools::find(&request.name).ok_or_else(unknown)?;
        let (server, input) = (self.clone(), Value::Object(request.arguments.unwrap_or_default()));
        let hints = serde_json::to_string(&context.meta).unwrap_or_default();
        // The judge, if it is needed, starts a runtime of its own.
        let outcome = tokio::task::spawn_blocking(move || server.call(tool, &input, &hints)).await;
        Ok(match outcome.map_err(Refusal::from).flatten() {
            Ok(output) => CallToolResult::structured(output).into(),
            Err(refusal) => {
                CallToolResult::error(vec![ContentBlock::text(printable::lines(&refusal.to_string()))]).into()
            }
        })
    }
}
