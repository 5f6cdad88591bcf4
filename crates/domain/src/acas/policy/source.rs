//! Where one model of a policy comes from. Every model is read here, whoever asks for it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use acasxu_core::{Error, Model, Result};
use acasxu_formats::{Content, ReadOptions};

use crate::acas::Region;
use crate::acas::import::{ImportOptions, LoadedModel, is_known};

type Deferred<T> = Arc<dyn Fn() -> Result<T> + Send + Sync>;

#[derive(Clone)]
enum Origin {
    /// The check runs before each read, and may refuse the file.
    File(PathBuf, Deferred<()>),
    /// A model that another library handed over in memory.
    Fitted(Arc<Content>),
    /// A model that needs no reading, such as the demo policy.
    Made(Deferred<Arc<LoadedModel>>),
}

/// One model, which is read when it is needed.
#[derive(Clone)]
pub struct ModelSource {
    origin: Origin,
    /// What the user has stated about how to read it.
    pub options: ImportOptions,
    /// Whether the options are meant for other models too, and so pass over a known file.
    shares_options: bool,
    /// Without this the model is read anew each time, so that 45 are never held at once.
    cache: Option<Arc<OnceLock<Result<Arc<LoadedModel>>>>>,
}

impl ModelSource {
    fn new(origin: Origin, options: ImportOptions) -> Self {
        Self { origin, options, shares_options: false, cache: None }
    }

    pub fn file(path: PathBuf, options: ImportOptions) -> Self {
        Self::checked_file(path, options, || Ok(()))
    }

    /// A file that is read only if it passes `check`.
    pub fn checked_file(
        path: PathBuf,
        options: ImportOptions,
        check: impl Fn() -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Origin::File(path, Arc::new(check)), options)
    }

    pub fn fitted(content: Arc<Content>, options: ImportOptions) -> Self {
        Self::new(Origin::Fitted(content), options)
    }

    /// The model that `make` gives, which is ready to use.
    pub fn made(make: impl Fn() -> Result<Arc<LoadedModel>> + Send + Sync + 'static) -> Self {
        Self::new(Origin::Made(Arc::new(make)), Default::default())
    }

    pub fn loaded(model: impl Into<Arc<LoadedModel>>) -> Self {
        let model = model.into();
        Self::made(move || Ok(model.clone()))
    }

    /// The same source, which keeps its model once it has read it.
    pub fn cached(self) -> Self {
        Self { cache: Some(self.cache.unwrap_or_default()), ..self }
    }

    pub fn path(&self) -> Option<&Path> {
        let Origin::File(path, _) = &self.origin else { return None };
        Some(path)
    }

    /// Names its file in `error`, if it has one.
    pub fn locate(&self, error: Error) -> Error {
        self.path().into_iter().fold(error, Error::in_file)
    }

    /// Whether there is a model behind it as its own library has it: see [`Self::content`].
    pub fn has_content(&self) -> bool {
        !matches!(self.origin, Origin::Made(_))
    }

    /// The name of its format, and the model as its own library has it, with no meaning in ACAS Xu.
    pub fn content(&self) -> Result<(&'static str, Content)> {
        self.content_read(self.options.reading())
    }

    /// The same, with a note in place of a refusal if its file stands for more than one function.
    pub fn content_to_show(&self) -> Result<(&'static str, Content)> {
        self.content_read(ReadOptions { is_only_shown: true, ..self.options.reading() })
    }

    fn content_read(&self, how: ReadOptions) -> Result<(&'static str, Content)> {
        match &self.origin {
            Origin::File(path, check) => {
                check().and_then(|()| acasxu_formats::read_model(path, how))
            }
            Origin::Fitted(content) => Ok(("a fitted model", Content::clone(content))),
            Origin::Made(_) => {
                Err(Error::new("this is an ACAS Xu model, and has no other reading")
                    .fix("leave out --raw, or give a model's file"))
            }
        }
    }

    /// Whether a reading is stated for it, and it is a model whose reading can be.
    pub(super) fn takes_options(&self) -> bool {
        // A pipe can be read only once.
        let is_pipe = self.path().is_some_and(|path| !path.is_file());
        self.options.adapts() && (is_pipe || !self.content().is_ok_and(|(_, own)| is_known(&own)))
    }

    pub(super) fn share_options(&mut self) {
        self.shares_options = true;
    }

    /// The ACAS Xu model.
    pub fn load(&self) -> Result<Arc<LoadedModel>> {
        let read = || {
            if let Origin::Made(make) = &self.origin {
                return make();
            }
            let content = self.content()?.1;
            let is_spared = self.shares_options && is_known(&content);
            let options = if is_spared { &self.options.without_reading() } else { &self.options };
            LoadedModel::of(content, options).map(Arc::new).map_err(|error| self.locate(error))
        };
        match &self.cache {
            // Reading may use other threads, and so must not happen while the cell is locked.
            Some(cache) if cache.get().is_none() => {
                let model = read();
                cache.get_or_init(|| model).clone()
            }
            cache => cache.as_ref().and_then(|cache| cache.get()).map_or_else(read, Clone::clone),
        }
    }

    /// The model that serves `region`. One that was made for another region is refused.
    pub fn load_for(&self, region: Option<Region>) -> Result<Arc<LoadedModel>> {
        let loaded = self.load()?;
        match (region, loaded.region) {
            (Some(asked), Some(own)) if asked != own => Err(self.locate(
                Error::new(format!("this is a model of region {own}, not of {asked}"))
                    .fix(format!("use it in region {own}, or give the model of {asked}")),
            )),
            (Some(asked), _) if loaded.takes_region() => loaded.in_region(asked).map(Arc::new),
            (Some(asked), _) => {
                let checked = loaded.reading.as_ref().map(|reading| reading.check_in(asked));
                checked.transpose().map(|_| loaded).map_err(|error| self.locate(error))
            }
            _ => Ok(loaded),
        }
    }
}

impl From<Model> for ModelSource {
    fn from(model: Model) -> Self {
        Self::loaded(LoadedModel::from(model))
    }
}
