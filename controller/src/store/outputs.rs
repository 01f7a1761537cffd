//! How far each output has got. A replica holds an output while it sends one batch, so that only one does.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;

use super::connect::Engine;
use super::{Error, Store};

static REPLICA: LazyLock<String> = LazyLock::new(|| format!("{:032x}", fastrand::u128(..)));

impl Store {
    /// The `seq` up to which it has sent. A new output starts with the next event to arrive.
    pub async fn output_position(&self, name: &str) -> Result<i64, Error> {
        let select = || sqlx::query_scalar("SELECT sent FROM outputs WHERE name = $1").bind(name);
        if let Some(sent) = select().fetch_optional(&self.pool).await? {
            return Ok(sent);
        }
        let insert =
            "INSERT INTO outputs (name, sent, holder, expires) VALUES ($1, $2, '', 0) ON CONFLICT (name) DO NOTHING";
        sqlx::query(insert).bind(name).bind(self.head().await?).execute(&self.pool).await?;
        Ok(select().fetch_one(&self.pool).await?)
    }

    /// Fails if another replica holds the output, or has moved it on from `sent`.
    pub async fn hold_output(&self, name: &str, sent: i64, term: Duration) -> Result<bool, Error> {
        // A file has no other replica, and one that restarts need not wait for itself.
        if self.engine == Engine::Sqlite {
            return Ok(true);
        }
        let now = Timestamp::now().as_second();
        let update = "UPDATE outputs SET holder = $1, expires = $2 WHERE name = $3 AND sent = $4 AND (expires < $5 OR holder = $1)";
        let update =
            sqlx::query(update).bind(&*REPLICA).bind(now + term.as_secs() as i64).bind(name).bind(sent).bind(now);
        Ok(update.execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn release_output(&self, name: &str, sent: i64) -> Result<(), Error> {
        let update = "UPDATE outputs SET sent = $1, expires = 0 WHERE name = $2 AND sent <= $1 AND holder IN ($3, '')";
        sqlx::query(update).bind(sent).bind(name).bind(&*REPLICA).execute(&self.pool).await?;
        Ok(())
    }
}
