//! Refuses limits that leave no room for a model, and names the least that would do.

use super::budget::Cost;
use super::{Budget, Constraints, constant, sample};
use crate::compile::Form;
use crate::dataset::Dataset;
use crate::learn::exact::Growth;
use crate::learn::{ClassWeight, Criterion, single};
use crate::model::Feature;
use crate::model::ensemble::Ensemble;
use crate::support::error::{Result, error};
use crate::support::message::{Message, message};
use crate::support::text::counted;

/// Fails unless a tree of one split fits. Anything smaller would always give the same answer.
pub(crate) fn check_room_for_a_split(data: &Dataset, constraints: Constraints) -> Result<()> {
    if !constraints.limits.any() {
        return Ok(());
    }
    let constant = constant(data, &sample(&data.all_rows(), 0), ClassWeight::Equal);
    check_firmware(constraints.budget(), &[&constant, &stump(data)])
}

/// The cheapest model with a split.
pub(super) fn stump(data: &Dataset) -> Ensemble {
    let rows = sample(&data.all_rows(), 0);
    let mut cheap = data.with_short_floats(&rows);
    if let Some(window) = &data.schema.window {
        // The first feature is a mean too, of the cheapest set that there is.
        let is_basic = |input: usize| matches!(window.features[input], Feature::Basic(_));
        let is_cheap =
            |&it: &usize| window.features[it].is_plain_mean() && is_basic(it) == is_basic(0);
        cheap = data.with_features(&Vec::from_iter((0..window.features.len()).filter(is_cheap)));
    }
    let grown =
        single::grow(&cheap, &rows, &Growth::to_depth(1, Criterion::Gini), ClassWeight::Equal);
    Ensemble::averaged(&cheap.schema, vec![grown.pruned(|_| false)])
}

/// Fails unless all the models keep to every limit.
pub(super) fn check_limits(budget: Budget, models: &[&Ensemble]) -> Result<()> {
    check_firmware(budget, models)?;
    for model in models {
        let Cost { bytes: least, steps, .. } = budget.cost(model);
        if least > budget.bytes {
            let stripped = Budget { form: Form::Stripped, ..budget }.cost(model).bytes;
            let advice = (stripped < least).then(|| message!(", or {stripped} with "[Strip]));
            let bytes = counted(budget.bytes, "byte");
            return Err(error!(
                BudgetTooSmall { least },
                "no model fits in {bytes}: the least budget that would do is {least} bytes"(advice)
            ));
        }
        if steps > budget.steps {
            return Err(error!(Data,
                "no model takes so few steps: the least " [MaxSteps] " that would do is " (steps.to_string())
            ));
        }
    }
    Ok(())
}

/// For each limit that one of the models breaks, the least that would do.
fn shortfalls(budget: Budget, models: &[&Ensemble]) -> Vec<Message> {
    let costs = models.iter().map(|model| budget.limits.beside(budget.cost(model).footprint));
    let costs = Vec::from_iter(costs);
    let settings = [message!([Flash]), message!([Ram]), message!([MaxInstructions])];
    let shortfall = |(place, setting): (usize, Message)| {
        let (limit, least) = costs.iter().map(|cost| cost[place]).max()?;
        (least > limit?)
            .then(|| message!("the least " (setting) " that would do is " (least.to_string())))
    };
    settings.into_iter().enumerate().filter_map(shortfall).collect()
}

/// Fails unless all the models keep to the limits on flash, RAM and instructions.
fn check_firmware(budget: Budget, models: &[&Ensemble]) -> Result<()> {
    let all = shortfalls(budget, models).into_iter();
    let Some(least) = all.reduce(|all, next| message!((all) ", and " (next))) else {
        return Ok(());
    };
    let advice = if shortfalls(Budget { device_form: Form::Source, ..budget }, models).is_empty() {
        Some(message!("; that is for a .bin file with its loader, and a .rs or .h file would fit"))
    } else {
        let has_window = models[0].schema.window.is_some();
        has_window.then(|| message!("; a shorter " [Window] " or fewer channels may fit"))
    };
    let kind =
        if models[0].detector.is_some() { "model with a region" } else { "model with a split" };
    Err(error!(Data, "no " (kind) " fits on " (budget.device.cpu.phrase()) ": " (least) (advice)))
}
