//! Drives the real `trainer` program in scratch folders.
//!
//! Tests that need an emulator, a C compiler, a browser or the public data sets are ignored by
//! `cargo test`, and run by `.ci/run`.

mod alarms;
mod boards;
mod brute_force;
mod budget;
mod classic;
mod commands;
mod dependence;
mod docs;
mod ensembles;
mod events;
mod features;
mod firmware;
mod folders;
mod footprint;
mod format;
mod formats;
mod header;
mod import;
mod integers;
mod layers;
mod learning;
mod library;
mod live;
mod loader;
mod logs;
mod missing;
mod pictures;
mod public_data;
mod reading;
mod regression;
mod released;
mod retraining;
mod roles;
mod safety;
mod scale;
mod scores;
mod self_test;
mod sloped;
mod support;
mod timing;
mod update;
mod validation;
mod windows;
mod zoo;
